#!/bin/sh
# Train HTK's Gaussian monophones alike on plain and on tandem features, and print their word
# accuracies on AN4 dev at each penalty. HTK's tools must be on PATH.
#
# usage: MODEL=model.svmhtk tandem.sh CORPUS WORK

set -eu
tools=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/common/steps.sh
. "$tools/common/steps.sh"
take_corpus_and_work "$@"
check_setup train.scp dev.scp train.mlf dev.mlf dict hmmlist loop.gram mfcc.conf
gather_task "$corpus" "$work"
cp -f "$corpus/hmmlist" "$work"
for set in train dev; do
    svmhtk score "${MODEL:?}" -S "$work/$set.scp" -l "$work/tandem/$set" --format tandem
    list_audio $set | sed "s|.*/\\(.*\\)\\.[^.]*|\"&\" \"$work/plain/$set/\\1.fea\"|" >"$work/pairs"
    svmhtk features -C "$work/mfcc.conf" -S "$work/pairs"
done
cd "$work"
printf 'EX\nIS sil sil\n' >phones.led
HLEd -l '*' -d dict -i phones.mlf phones.led train.mlf

# field NAME FILE: prints one row of svmhtk info
field() {
    svmhtk info "$2" | sed -n "s/^ *$1: *//p"
}

# reestimate TIMES
reestimate() {
    for _ in $(seq "$1"); do
        HERest -t 250 150 1000 -I phones.mlf -S "$kind/train.scp" -H "$kind/hmmdefs" hmmlist
    done >>"$kind/log"
}

for kind in plain tandem; do
    for set in train dev; do
        ls "$kind/$set"/*.fea >"$kind/$set.scp"
    done
    first=$(head -1 "$kind/train.scp")
    size=$(field Dimension "$first")
    ones=$(yes 1 | head -"$size" | xargs)
    {
        echo "~o <VecSize> $size <$(field 'Parameter kind' "$first")> ~h proto <BeginHMM> <NumStates> 5"
        for state in 2 3 4; do
            echo "<State> $state <Mean> $size $ones <Variance> $size $ones"
        done
        echo "<TransP> 5 0 1 0 0 0 0 .6 .4 0 0 0 0 .6 .4 0 0 0 0 .6 .4 0 0 0 0 0 <EndHMM>"
    } >"$kind/proto"
    HCompV -f 0.01 -m -S "$kind/train.scp" -M "$kind" "$kind/proto"
    {
        sed '/^~h/,$d' "$kind/proto"
        cat "$kind/vFloors"
        while read -r phone; do
            echo "~h \"$phone\""
            sed '1,/^~h/d' "$kind/proto"
        done <hmmlist
    } >"$kind/hmmdefs"
    reestimate 6
    for components in 2 4 8 16; do
        echo "MU $components {*.state[2-4].mix}" >split.hed
        HHEd -H "$kind/hmmdefs" split.hed hmmlist
        reestimate 3
    done
    for penalty in -20 -40 -60 -80 -110 -140 -180; do
        svmhtk decode -H "$kind/hmmdefs" -S "$kind/dev.scp" -p $penalty -w loop.slf -l '*' \
            -i "$kind/dev.mlf" dict hmmlist
        echo "$kind, -p $penalty: $(svmhtk results -I dev.mlf /dev/null "$kind/dev.mlf" | grep -o 'Acc=[0-9.]*')"
    done
done
