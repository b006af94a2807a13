#!/bin/sh
# Recognise AN4 with neither HTK nor LIBSVM: bootstrap, tune on dev, then decode dev and test.
#
# usage: bootstrap.sh CORPUS WORK
#
# docs/results.md describes CORPUS. The model is WORK/run/model.svmhtk.

set -eu
# shellcheck source=tools/common/steps.sh
. "$(dirname "$0")/../common/steps.sh"
take_corpus_and_work "$@"
bootstrap_and_test "$corpus"
