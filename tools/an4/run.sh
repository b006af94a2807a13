#!/bin/sh
# From AN4's audio and transcripts to WORK/best/model.svmhtk and WORK/best/test.mlf, and then a
# table of what each part of the recipe is worth on dev.
#
# usage: run.sh CORPUS WORK
#
# CORPUS is a checkout of github.com/cmusphinx/an4, or a folder as docs/results.md describes.
# Run it again to resume: a stage whose output exists is skipped. ABLATIONS lists the table's other
# systems, and may be empty. BOOTSTRAP_OPTIONS is passed to all but the paper's.

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
ablations=${ABLATIONS-with-noise paper without-background without-splicing}

if [ -f "$corpus/etc/an4_train.transcription" ]; then
    "$PYTHON" "$tools/an4/prepare.py" "$corpus" "$work/corpus"
    corpus=$work/corpus
fi
check_setup dict loop.gram mfcc.conf train.scp dev.scp test.scp train.mlf dev.mlf test.mlf
gather_task "$corpus" "$work"
cd "$work"

# stage OUTPUT COMMAND...: svmhtk's outputs appear whole, so one that exists is finished
stage() {
    output=$1
    shift
    [ -f "$output" ] || "$@" >&2 || {
        rm -f "$output"
        die "could not make $work/$output"
    }
}

# recognise SYSTEM SET: prints the word accuracy and its interval
recognise() {
    stage "$1/$2.mlf" svmhtk decode --model "$1/model.svmhtk" -C mfcc.conf -S "$2.scp" \
        -w loop.slf -l '*' -i "$1/$2.mlf" dict
    svmhtk results --strict -I "$2.mlf" /dev/null "$1/$2.mlf" >"$1/$2.results"
    sed -n 's/^95% interval.*: \([^ ]*\) +\/- \([^ ]*\).*/\1 ± \2/p' "$1/$2.results"
}

# build SYSTEM OPTIONS...: trains, tunes on dev, and adds a row to the table
build() {
    system=$1
    shift
    stage "$system/untuned.svmhtk" svmhtk bootstrap -C mfcc.conf -S train.scp -I train.mlf \
        --dict dict -o "$system/untuned.svmhtk" "$@"
    stage "$system/model.svmhtk" svmhtk tune "$system/untuned.svmhtk" -C mfcc.conf -S dev.scp \
        -I dev.mlf -w loop.slf --dict dict -o "$system/model.svmhtk"
    accuracy=$(recognise "$system" dev)
    megabytes=$(wc -c <"$system/model.svmhtk" | awk '{ printf "%.1f", $1 / 1e6 }')
    echo "| $system | $accuracy | $megabytes |" >>ablation.md
}

printf '| System | Dev | MB |\n|---|---|---|\n' >ablation.md
# shellcheck disable=SC2086 # several options
build best ${BOOTSTRAP_OPTIONS-}
on_test=$(recognise best test)
for system in $ablations; do
    # shellcheck disable=SC2086
    case $system in
    paper) build paper --recipe paper ;;
    with-noise) build with-noise --noisy-copies ${BOOTSTRAP_OPTIONS-} ;;
    *) build "$system" --without "${system#without-}" ${BOOTSTRAP_OPTIONS-} ;;
    esac
done
cat ablation.md
printf '\nThe best recipe on test: %s\n' "$on_test"
