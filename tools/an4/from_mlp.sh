#!/bin/sh
# Recognise AN4 dev with a scikit-learn MLP's posteriors, and compare HVite's words with decode's.
#
# usage: from_mlp.sh CORPUS WORK

set -eu
tools=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup train.scp dev.scp dev.mlf dict hmmlist mfcc.conf htk/train_states.mlf htk/gmm16.mmf
corpus=$(cd "$corpus" && pwd)
gather_task "$corpus" "$work"
cd "$work"

svmhtk table -C mfcc.conf -S train.scp -I "$corpus/htk/train_states.mlf" \
    -H "$corpus/htk/gmm16.mmf" --hmmlist "$corpus/hmmlist" -o train.npz
svmhtk table --like train.npz -S dev.scp -l features
"$PYTHON" "$tools/an4/mlp.py" train.npz features posteriors
svmhtk convert --outside posteriors --table train.npz -o model.svmhtk

ls posteriors/*.npy >posteriors.scp
svmhtk tune model.svmhtk -S posteriors.scp -I dev.mlf -w loop.slf --dict dict -o tuned.svmhtk
"$PYTHON" "$tools/common/against_hvite.py" model.svmhtk posteriors.scp loop.slf dict
