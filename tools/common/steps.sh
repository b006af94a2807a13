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
    "$PYTHON" -c 'import svmhtk' || die "set PYTHON to the Python that has svmhtk"
    command -v svm-train >/dev/null || "$PYTHON" -c 'import libsvm' 2>/dev/null ||
        die "LIBSVM is needed: put svm-train on PATH, or pip install libsvm-official"
    mkdir -p "${work:?}"
}

# make_features SET: writes $work/SET.scp (features) and $work/SET.audio.scp
make_features() {
    rm -f "$work/$1.scp" "$work/$1.audio.scp" "$work/$1.pairs"
    while read -r audio || [ -n "$audio" ]; do
        [ -n "$audio" ] || continue
        name=${audio##*/}
        features=$work/features/${name%.*}.mfc
        printf '"%s" "%s"\n' "$corpus/$audio" "$features" >>"$work/$1.pairs"
        printf '"%s"\n' "$corpus/$audio" >>"$work/$1.audio.scp"
        printf '"%s"\n' "$features" >>"$work/$1.scp"
    done <"$corpus/$1.scp"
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
