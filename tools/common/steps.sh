# shellcheck shell=sh
# Steps shared by the recipes. Source this with $tools set. The steps use $corpus and $work.

PYTHON=${PYTHON:-python3}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# take_corpus_and_work "$@": sets $corpus and $work from the script's arguments
take_corpus_and_work() {
    if [ $# -ne 2 ]; then
        echo "usage: $0 CORPUS WORK" >&2
        exit 2
    fi
    corpus=$1
    work=$2
}

# check_setup FILES: those that the corpus must have
check_setup() {
    for file in "$@"; do
        [ -f "${corpus:?}/$file" ] || die "$corpus/$file is missing"
    done
    command -v svmhtk >/dev/null || die "svmhtk is not on PATH"
    mkdir -p "${work:?}"
}

check_libsvm() {
    "$PYTHON" -c 'import svmhtk' || die "set PYTHON to the Python that has svmhtk"
    command -v svm-train >/dev/null || "$PYTHON" -c 'import libsvm' 2>/dev/null ||
        die "LIBSVM is needed: put svm-train on PATH, or pip install libsvm-official"
}

# list_audio SET: prints the paths in $corpus/SET.scp, which may be relative to $corpus
list_audio() {
    tr -d '\r' <"$corpus/$1.scp" | sed "1s/^$(printf '\357\273\277')//" |
        while read -r audio || [ -n "$audio" ]; do
            audio=${audio#\"}
            case $audio in
            '') ;;
            /*) printf '%s\n' "${audio%\"}" ;;
            *) printf '%s\n' "$(cd "$corpus" && pwd)/${audio%\"}" ;;
            esac
        done
}

# gather_task TASK FOLDER: fills FOLDER with the dictionary, config, network, lists and references
gather_task() {
    mkdir -p "$2"
    cp -f "$1/dict" "$1/mfcc.conf" "$2"
    svmhtk grammar "$1/loop.gram" "$2/loop.slf"
    for set in train dev test; do
        list_audio $set | sed 's/.*/"&"/' >"$2/$set.scp"
        cp -f "$corpus/$set.mlf" "$2"
    done
}

# bootstrap_and_test TASK: from recordings and transcripts to word accuracy on dev and test.
# The folder TASK has dict, loop.gram and mfcc.conf. $work/run gets all that a later step needs.
bootstrap_and_test() {
    check_setup train.scp dev.scp test.scp train.mlf dev.mlf test.mlf
    run=$work/run
    gather_task "$1" "$run"
    (
        cd "$run" || exit
        svmhtk bootstrap --recipe paper -C mfcc.conf -S train.scp -I train.mlf --dict dict \
            -o untuned.svmhtk --alignment states.mlf
        svmhtk tune untuned.svmhtk -C mfcc.conf -S dev.scp -I dev.mlf -w loop.slf --dict dict \
            -o model.svmhtk
        for set in dev test; do
            svmhtk decode --model model.svmhtk -C mfcc.conf -S $set.scp -w loop.slf \
                -i $set.recognised.mlf dict
            echo "== $set"
            svmhtk results --strict -I $set.mlf -e '???' SIL /dev/null $set.recognised.mlf
        done
    )
}

# make_features SET: writes $work/SET.scp (features) and $work/SET.audio.scp
make_features() {
    rm -f "$work/$1.scp" "$work/$1.audio.scp" "$work/$1.pairs"
    list_audio "$1" | while read -r audio; do
        name=${audio##*/}
        features=$work/features/${name%.*}.mfc
        printf '"%s" "%s"\n' "$audio" "$features" >>"$work/$1.pairs"
        printf '"%s"\n' "$audio" >>"$work/$1.audio.scp"
        printf '"%s"\n' "$features" >>"$work/$1.scp"
    done
    svmhtk features -C "$corpus/mfcc.conf" -S "$work/$1.pairs"
}

# make_table OPTIONS: writes table, classes, mean_var and priors into $work
make_table() {
    "$PYTHON" "${tools:?}/common/make_table.py" "$work/train.scp" \
        "$corpus/htk/train_states.mlf" "$work" "$@"
}

# train_libsvm OPTIONS: trains $work/libsvm.model, unless this very training is already done
train_libsvm() {
    stamp="$* $(cksum <"$work/table")"
    if [ -f "$work/libsvm.model" ] && [ "$(cat "$work/libsvm.done" 2>&1)" = "$stamp" ]; then
        return
    fi
    rm -f "$work/libsvm.done"
    if command -v svm-train >/dev/null; then
        svm-train -q "$@" "$work/table" "$work/libsvm.model"
    else
        "$PYTHON" -c '
import sys
from libsvm import svmutil
table, model, *options = sys.argv[1:]
svmutil.svm_save_model(model, svmutil.svm_train(*svmutil.svm_read_problem(table), options))
' "$work/table" "$work/libsvm.model" -q "$@"
    fi
    printf '%s\n' "$stamp" >"$work/libsvm.done"
}
