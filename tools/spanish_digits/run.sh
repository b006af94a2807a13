#!/bin/sh
# Train, tune and test the source paper's recogniser of Spanish connected digits.
#
# usage: run.sh CORPUS WORK
#
# CORPUS has SET.scp and SET.mlf for train, dev and test: audio paths, absolute or relative to
# CORPUS, and their words, CERO to NUEVE. The audio is 8 kHz: headerless A-law as in SpeechDat,
# or any form with a header. synthesise.py makes such a corpus. The model is
# WORK/run/model.svmhtk.

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
bootstrap_and_test "$tools/../htk_configs/spanish_digits"
