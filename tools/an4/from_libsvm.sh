#!/bin/sh
# Recognise AN4 with an SVM that LIBSVM trains, by the README's route and with no tuning.
#
# usage: from_libsvm.sh CORPUS WORK
#
# docs/results.md describes CORPUS. The model, scores and results go in WORK. A second run
# reuses the trained SVM. These settings can be given in the environment:

FRAMES_PER_CLASS=${FRAMES_PER_CLASS:-1000}
SVM_OPTIONS=${SVM_OPTIONS-} # such as -b 1, for Platt's sigmoids
CVXPY_FILES=${CVXPY_FILES:-3}

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup train.scp dev.scp test.scp dev.mlf test.mlf dict hmmlist loop.gram mfcc.conf \
    htk/train_states.mlf htk/gmm16.mmf
check_libsvm

if command -v HVite >/dev/null; then
    decoder=HVite
else
    decoder="svmhtk decode"
fi

# decode DECODER SCORES OUTPUT [OPTIONS]: the options override those in hvite.args
decode() {
    program=$1 scores=$2 output=$3
    shift 3
    # shellcheck disable=SC2046 # hvite.args holds several words
    $program -C "$scores/hvite.conf" -H "$scores/hmmdefs" -S "$scores/scores.scp" \
        $(cat "$scores/hvite.args") "$@" -l '*' -i "$output" -w "$work/loop.slf" \
        "$corpus/dict" "$scores/hmmlist"
}

# results SET OUTPUT: strict, because HVite drops a failed utterance without a word
results() {
    svmhtk results --strict -I "$corpus/$1.mlf" /dev/null "$2"
}

echo "== Features"
for set in train dev test; do
    make_features $set
done
svmhtk grammar "$corpus/loop.gram" "$work/loop.slf"

echo "== LIBSVM training (some minutes)"
svmhtk table -C "$corpus/mfcc.conf" -S "$work/train.audio.scp" -I "$corpus/htk/train_states.mlf" \
    -H "$corpus/htk/gmm16.mmf" --hmmlist "$corpus/hmmlist" --frames-per-class "$FRAMES_PER_CLASS" \
    -o "$work/table"
# shellcheck disable=SC2086 # several options
train_libsvm $SVM_OPTIONS
svmhtk convert "$work/libsvm.model" --table "$work/table" -o "$work/model.svmhtk"

echo "== Recognition, with $decoder"
for set in dev test; do
    svmhtk score "$work/model.svmhtk" -S "$work/$set.scp" -l "$work/scores/$set"
    decode "$decoder" "$work/scores/$set" "$work/$set.mlf"
    results $set "$work/$set.mlf" >"$work/$set.results"
done

echo "== Checks"
decode "svmhtk decode" "$work/scores/dev" "$work/from_files.mlf" -o ST
svmhtk decode --model "$work/model.svmhtk" -S "$work/dev.audio.scp" -o ST -l '*' \
    -i "$work/from_audio.mlf" -w "$work/loop.slf" "$corpus/dict" "$corpus/hmmlist"
cmp "$work/from_files.mlf" "$work/from_audio.mlf" || die "decode --model gave other words"
echo "decode --model on dev audio: the same words as the score files"

head -n "$CVXPY_FILES" "$work/dev.scp" >"$work/few.scp"
for solver in exact cvxpy; do
    svmhtk score "$work/model.svmhtk" -S "$work/few.scp" -l "$work/scores/$solver" --solver $solver
    decode "$decoder" "$work/scores/$solver" "$work/$solver.mlf" -o ST
done
cmp "$work/exact.mlf" "$work/cvxpy.mlf" || die "--solver cvxpy gave other words"
echo "--solver cvxpy on $CVXPY_FILES dev utterances: the same words as --solver exact"

for set in dev test; do
    echo "== $set"
    cat "$work/$set.results"
done
