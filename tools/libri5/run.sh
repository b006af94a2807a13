#!/bin/sh
# Train both tied-state systems on libri5, and print their figures and an ablation table.
#
# usage: run.sh CORPUS WORK
#
# Run it again to resume. PARTS chooses among the parts that tied.py describes; test is read last.

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup dict mfcc.conf trigram.arpa.gz train.scp dev.scp test.scp htk/triphones.mmf

# shellcheck disable=SC2086 # several parts
exec "$PYTHON" "$tools/libri5/tied.py" "$corpus" "$work" \
    ${PARTS-nothing htk hvite ablations cluster scale test}
