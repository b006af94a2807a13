#!/bin/sh
# Build the benchmark model, which has the paper's shape: 54 classes and 1431 machines.
#
# usage: make_model.sh CORPUS WORK
#
# The classes are the states of AN4's 18 commonest phones, with 400 evenly spaced frames each.
# BENCHMARK_FRAMES changes that number, for a quicker model of the same shape.

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup train.scp dev.scp mfcc.conf htk/train_states.mlf
check_libsvm

for set in train dev; do
    make_features $set
done
make_table --phones 18 --frames-per-class "${BENCHMARK_FRAMES:-400}"
train_libsvm -b 1 -c 2 -g 0.025641
svmhtk convert "$work/libsvm.model" -o "$work/model.svmhtk" --classes "$work/classes" \
    --mean-var "$work/mean_var" -C "$corpus/mfcc.conf" --sample-rate 16000
