"""Describe a checkout of github.com/cmusphinx/an4 as the recipes expect: see docs/results.md."""

import argparse
import re
import shutil
from pathlib import Path

DEV_SPEAKERS = [
    "fejs",
    "flmm2",
    "fsrb",
    "mcel",
    "mdmc",
    "mfaa",
    "mjhp",
    "mmdg",
    "mrcb",
    "mskh",
    "mwhw",
]
_TRANSCRIPT = re.compile(r"^(.*)\((\S+)\)\s*$", re.MULTILINE)
_FRONT_END = Path(__file__).with_name("mfcc.conf")


def transcripts(path: Path) -> dict[str, list[str]]:
    """Read lines of the form ``<s> WORDS </s> (name)``, with or without those marks."""
    return {
        name: [re.sub(r"\(\d+\)$", "", word) for word in words.split() if not word.startswith("<")]
        for words, name in _TRANSCRIPT.findall(path.read_text())
    }


def write_set(out: Path, part: str, said: dict[str, list[str]], audio: dict[str, Path]) -> None:
    """Write the list of recordings and the MLF of one part of the corpus."""
    if missing := sorted(said.keys() - audio.keys()):
        raise SystemExit(f"no WAV, SPHERE or FLAC file for {missing[0]}, of {len(missing)} missing")
    (out / f"{part}.scp").write_text("".join(f"{audio[name]}\n" for name in sorted(said)))
    entries = ("\n".join([f'"*/{name}.lab"', *words, ".\n"]) for name, words in said.items())
    (out / f"{part}.mlf").write_text("#!MLF!#\n" + "".join(entries))


def write_task(out: Path, dictionary: Path, spoken: set[str]) -> None:
    """Write the dictionary, the grammar and the config, for only the words that are spoken."""
    entries = (line.split() for line in dictionary.read_text().splitlines() if line.strip())
    said = {(re.sub(r"\(\d+\)$", "", word), " ".join(phones).lower()) for word, *phones in entries}
    lines = [f"{word} {phones}\n" for word, phones in said if word in spoken]
    (out / "dict").write_text("".join(sorted([*lines, "SIL [] sil\n"])))
    (out / "loop.gram").write_text(f"$d = {'|'.join(sorted(spoken))};\n( SIL < $d [SIL] > )\n")
    shutil.copyfile(_FRONT_END, out / "mfcc.conf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("out", type=Path, metavar="CORPUS")
    args = parser.parse_args()
    etc, files = args.checkout / "etc", sorted((args.checkout / "wav").resolve().rglob("*"))
    audio = {path.stem: path for path in files if path.suffix in (".wav", ".sph", ".flac")}
    official, test = (transcripts(etc / f"an4_{part}.transcription") for part in ("train", "test"))
    dev = {name: words for name, words in official.items() if name.split("-")[1] in DEV_SPEAKERS}
    train = {name: words for name, words in official.items() if name not in dev}
    args.out.mkdir(parents=True, exist_ok=True)
    spoken = {word for words in (official | test).values() for word in words}
    write_task(args.out, etc / "an4.dic", spoken)
    for part, said in (("dev", dev), ("test", test), ("train", train)):
        write_set(args.out, part, said, audio)


if __name__ == "__main__":
    main()
