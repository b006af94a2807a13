#!/bin/sh
# The whole job in a few seconds, on a toy corpus of whistled words that it makes itself.
#
# usage: run.sh WORK

set -eu
if [ $# -ne 1 ]; then
    echo "usage: $0 WORK" >&2
    exit 2
fi
work=$1
corpus=$work/corpus
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
# shellcheck disable=SC2119 # there is no corpus yet
check_setup

# What you would bring: recordings, a dictionary, a grammar and a trained LIBSVM model.
"$PYTHON" "$tools/example/make_corpus.py" "$corpus"
cp "$tools/../htk_configs/mfcc39.conf" "$corpus/mfcc.conf"
make_features train
make_features test
make_table --frames-per-class 200
train_libsvm -b 1

set -x
svmhtk convert "$work/libsvm.model" -o "$work/model.svmhtk" --classes "$work/classes" \
    --mean-var "$work/mean_var" -C "$corpus/mfcc.conf"
svmhtk score "$work/model.svmhtk" -S "$work/test.scp" -l "$work/scores"
svmhtk grammar "$corpus/loop.gram" "$work/loop.slf"
svmhtk decode -H "$work/scores/hmmdefs" -S "$work/scores/scores.scp" -w "$work/loop.slf" \
    -l '*' -i "$work/recognised.mlf" "$corpus/dict" "$work/scores/hmmlist"
svmhtk results -I "$corpus/test.mlf" /dev/null "$work/recognised.mlf"
