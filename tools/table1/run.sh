#!/bin/sh
# Table 1 of the source paper, on AN4 and on synthetic Spanish digits. It needs espeak-ng.
#
# usage: run.sh CORPUS WORK
#
# CORPUS is AN4, as docs/results.md describes it. The tables are also kept as WORK/NAME.md.

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup train.scp

[ -f "$work/synthetic/test.scp" ] || "$PYTHON" "$tools/spanish_digits/synthesise.py" "$work/synthetic"
"$tools/an4/bootstrap.sh" "$corpus" "$work/an4" >&2
"$tools/spanish_digits/run.sh" "$work/synthetic" "$work/synthetic_digits" >&2
for name in an4 synthetic_digits; do
    "$PYTHON" "$tools/table1/compare_methods.py" "$work/$name/run" >"$work/$name.md"
    printf '## %s\n\n' $name
    cat "$work/$name.md"
done
