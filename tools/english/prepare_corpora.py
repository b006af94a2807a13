"""Gather the speech and the rooms that the English model is trained on.

WORK gets train.scp, train.mlf, train.speakers and dict for `svmhtk bootstrap`, and impulse
responses in rooms/train and rooms/held-out. The lists name libri5's audio where it is.

SPEECHOCEAN, KATHLEEN and IR_LIBRARY are checkouts from github.com:

    jimbozhang/speechocean762       613968e
    rhasspy/dataset-voice-kathleen  c51cb97
    itsmusician/IR-Library          07cbb6f

Only the train half of the first is read. Its history has the raters' scores of that half alone,
under the half's former name. In that checkout, run:

    git show f22719f:dev/utt2score > train/utt2score
"""

import json
import re
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import soundfile
import soxr
from experiment import RATE, folder_parser, print_table, utterances_of, write_list

from svmhtk.bundled import english_dictionary_path
from svmhtk.formats.dictionary import read_dictionary

# Of 10. Below it, a word is another word, has over 30% of its phones wrong, or was not said.
LEAST_WORD_SCORE = 4
# Ordinary rooms and halls, by the start of a file's name. No building is in both sets.
ROOMS = {
    "train": [
        "13th Century Venetian Home",
        "Ancient Wand Shop",
        "College House",
        "Drumheller's Little Church",
        "Gold Coffee Shop Bathroom",
        "Gold Coffee Shop Quiet Room",
        "Old Home Guest Bath.",
        "Old Home Hallway",
        "Old Home Living Room",
        "Paul's Place",
        "Ranch House",
        "Sunnybrook Farm Willowdale Church",
        "Tall Coffee Shop Lobby",
    ],
    "held-out": [
        "Arroyo House",
        "Colonial Bedroom",
        "Craft Coffee Shop",
        "Hotel Room 1",
        "Lux Hotel Bathroom",
        "Old Audio Engineering Club Room",
        "Orlando Ballroom PA Mono.",
        "Unknown House 1 Lobby",
    ],
}


class Utterance(NamedTuple):
    """One recording. Its file's stem is its key."""

    path: Path
    speaker: str
    words: list[str]


def libri5_utterances(folder: Path) -> Iterator[Utterance]:
    for path, speaker, text in utterances_of(folder, "train"):
        yield Utterance(path, speaker, text.split())


def speechocean_utterances(folder: Path) -> Iterator[Utterance]:
    """Yield those of the train half in which most raters found every word recognisable."""
    paths, speakers, texts, scores = (
        kaldi_table(folder / "train" / name) for name in ("wav.scp", "utt2spk", "text", "utt2score")
    )
    for key, path in paths.items():
        rated = json.loads(scores[key])["words"]
        if min(statistics.median(word["accuracy"]) for word in rated) >= LEAST_WORD_SCORE:
            yield Utterance(folder / path, f"speechocean-{speakers[key]}", words_of(texts[key]))


def kathleen_utterances(folder: Path) -> Iterator[Utterance]:
    for path in sorted((folder / "data").glob("*.wav")):
        yield Utterance(path, "kathleen", words_of(path.with_suffix(".txt").read_text()))


def kaldi_table(path: Path) -> dict[str, str]:
    """Read lines that each have a key and then a value."""
    return dict(line.split(maxsplit=1) for line in path.read_text().splitlines())


def words_of(text: str) -> list[str]:
    """Spell a text as libri5 does: in capitals, with no marks but apostrophes inside words."""
    return re.findall(r"\w+(?:'\w+)*", text.upper())


def further_pronunciations(words: set[str]) -> dict[str, list[str]]:
    """Return CMUdict's pronunciations of those ``words`` that it has, in libri5's phones."""
    cmudict = read_dictionary(english_dictionary_path(), lazily=True).words
    found = {}
    for word in sorted(words):
        if word.lower() in cmudict:
            variants = (" ".join(entry.phones) for entry in cmudict[word.lower()])
            found[word] = list(dict.fromkeys(re.sub(r"\d", "", text).lower() for text in variants))
    return found


def converted(source: Path, folder: Path, subtype: str = "PCM_16") -> Path:
    """Write a recording's first channel into ``folder`` at the model's rate."""
    target = folder / (re.sub(r"\W+", "_", source.stem).strip("_") + ".wav")
    samples, rate = soundfile.read(source, dtype="float32", always_2d=True)
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(target, soxr.resample(samples[:, 0], rate, RATE).clip(-1, 1), RATE, subtype)
    return target


def write_rooms(library: Path, folder: Path) -> None:
    responses = sorted((library / "Rooms").rglob("*.wav"))
    for part, names in ROOMS.items():
        shutil.rmtree(folder / part, ignore_errors=True)  # lest a room that has moved be in both
        for name in names:
            if not (paths := [path for path in responses if path.name.startswith(name)]):
                raise SystemExit(f"{library}/Rooms has no response whose name starts with {name!r}")
            for path in paths:
                converted(path, folder / part, "FLOAT")


def write_lists(utterances: list[Utterance], work: Path) -> None:
    write_list(work / "train.scp", [utterance.path for utterance in utterances])
    labels, speakers = ["#!MLF!#"], []
    for path, speaker, words in utterances:
        labels += [f'"*/{path.stem}.lab"', *(re.sub("^'", r"\\'", word) for word in words), "."]
        speakers.append(f"{path.stem} {speaker}")
    (work / "train.mlf").write_text("\n".join(labels) + "\n")
    (work / "train.speakers").write_text("\n".join(speakers) + "\n")


def main() -> None:
    args = folder_parser(
        __doc__, "libri5", "speechocean", "kathleen", "ir_library", "work"
    ).parse_args()
    write_rooms(args.ir_library, args.work / "rooms")
    corpora = {
        "libri5": list(libri5_utterances(args.libri5)),
        "speechocean762": list(speechocean_utterances(args.speechocean)),
        "kathleen": list(kathleen_utterances(args.kathleen)),
    }
    known = set(read_dictionary(f"{args.libri5}/dict").words)
    said = {word for corpus in corpora.values() for utterance in corpus for word in utterance.words}
    further = further_pronunciations(said - known)
    known.update(further)
    lines = [f"{word} {phones}\n" for word, variants in further.items() for phones in variants]
    (args.work / "dict").write_text((args.libri5 / "dict").read_text() + "".join(lines))

    everything, rows = [], []
    for name, corpus in corpora.items():
        kept = [utterance for utterance in corpus if known.issuperset(utterance.words)]
        if name != "libri5":
            folder = args.work / "audio" / name
            kept = [one._replace(path=converted(one.path, folder)) for one in kept]
        hours = sum(soundfile.info(utterance.path).duration for utterance in kept) / 3600
        speakers = {utterance.speaker for utterance in kept}
        rows.append([name, len(kept), f"{hours:.2f}", len(speakers), len(corpus) - len(kept)])
        everything += kept
    write_lists(everything, args.work)
    print_table(["Corpus", "Utterances", "Hours", "Speakers", "Left out for unknown words"], *rows)


if __name__ == "__main__":
    main()
