#!/bin/sh
# Print the default recipe's word accuracy on AN4 dev, once tuned, for each of some seeds.
#
# usage: seeds.sh CORPUS WORK
#
# It tries whichever svmhtk is first on PATH, so give each version a WORK of its own. Test is not read.

set -eu
tools=$(dirname "$0")/..
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup dict loop.gram mfcc.conf train.scp dev.scp test.scp train.mlf dev.mlf test.mlf
gather_task "$corpus" "$work"
cd "$work"

for seed in ${SEEDS-0 1 2}; do
    [ -f "$seed.svmhtk" ] || svmhtk bootstrap -C mfcc.conf -S train.scp -I train.mlf --dict dict \
        --seed "$seed" -o "$seed.svmhtk"
    echo "Seed $seed"
    svmhtk tune "$seed.svmhtk" -C mfcc.conf -S dev.scp -I dev.mlf -w loop.slf --dict dict \
        -o "$seed.tuned.svmhtk"
done
