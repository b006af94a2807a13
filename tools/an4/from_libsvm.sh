#!/bin/sh
# Recognise AN4 with an SVM trained by LIBSVM.
#
# usage: from_libsvm.sh CORPUS WORK
#
# docs/results.md describes CORPUS. The model, scores and results go in WORK. A second run
# reuses the trained SVM. These settings can be given in the environment:

FRAMES_PER_CLASS=${FRAMES_PER_CLASS:-1000}
SVM_OPTIONS=${SVM_OPTIONS:--c 2 -g 0.025641} # add -b 1 for Platt's sigmoids
PENALTIES=${PENALTIES:-0 -2 -4 -6 -8 -10 -12 -16} # tried on dev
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

# convert PENALTY
convert() {
    svmhtk convert "$work/libsvm.model" -o "$work/model.svmhtk" --classes "$work/classes" \
        --mean-var "$work/mean_var" --priors "$work/priors" -C "$corpus/mfcc.conf" \
        -H "$corpus/htk/gmm16.mmf" --hmmlist "$corpus/hmmlist" --sample-rate 16000 --penalty "$1"
}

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
make_table --frames-per-class "$FRAMES_PER_CLASS"
# shellcheck disable=SC2086 # several options
train_libsvm $SVM_OPTIONS

echo "== Insertion penalty, on dev, with $decoder"
convert 0
svmhtk score "$work/model.svmhtk" -S "$work/dev.scp" -l "$work/scores/dev"
: >"$work/penalties"
for penalty in $PENALTIES; do
    decode "$decoder" "$work/scores/dev" "$work/dev.mlf" -p "$penalty"
    results dev "$work/dev.mlf" >"$work/dev.results"
    sed -n "s/^WORD.*Acc=\([-0-9.]*\).*/$penalty \1/p" "$work/dev.results" | tee -a "$work/penalties"
done
best=$(awk 'NR == 1 || $2 > top { top = $2; best = $1 } END { print best }' "$work/penalties")
convert "$best"
svmhtk hmms "$work/model.svmhtk" -M "$work/scores/dev"

echo "== Recognition with -p $best"
svmhtk score "$work/model.svmhtk" -S "$work/test.scp" -l "$work/scores/test"
for set in dev test; do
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
