"""Align Debian's Asterisk prompts in four languages, with no dictionary.

The packages are asterisk-core-sounds-LL and asterisk-core-sounds-LL-wav, for es, fr, it and ru.
SHARE is the folder that they install into, usually /usr/share. Nobody has marked the boundaries,
so Praat (pip install praat-parselmouth) says whether the phones have the voicing that they should.
"""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from libri5_folders import folder_arguments, print_table, run_svmhtk

LANGUAGES = ("es", "fr", "it", "ru")
TRAINING_SECONDS = 300
POINTS = 21  # in each phone


def prompts_of(share: Path, language: str) -> list[tuple[Path, str]]:
    """Return the recordings that are speech, each with its text."""
    listing = share / f"doc/asterisk-core-sounds-{language}/core-sounds-{language}.txt.gz"
    prompts = []
    for line in gzip.decompress(listing.read_bytes()).decode("utf-8-sig").splitlines():
        name, _, said = (part.strip() for part in line.partition(":"))
        path = share / f"asterisk/sounds/{language}/{name}.wav"
        if re.match(r"[^\[<(]", said) and path.exists():
            prompts.append((path, said))
    return prompts


def write_corpus(prompts: list[tuple[Path, str]], corpus: Path) -> Path:
    """Copy some prompts of one speaker, and write their transcripts."""
    (corpus / "speaker").mkdir(parents=True, exist_ok=True)
    for source, said in prompts:
        path = corpus / "speaker" / f"{source.parent.name}-{source.name}"
        shutil.copyfile(source, path)
        path.with_suffix(".txt").write_text(said + "\n", encoding="utf-8")
    return corpus


def voiced_shares(corpus: Path, out: Path) -> list[str]:
    """Return how often Praat finds a pitch at the midpoint of /s/, all through it, and in /a/."""
    voiced: dict[str, list[np.ndarray]] = {"s": [], "a": []}
    for path in out.rglob("*.json"):
        aligned = json.loads(path.read_text(encoding="utf-8"))
        pitch = parselmouth.Sound(str(corpus / aligned["recording"])).to_pitch()
        for phone in (phone for word in aligned["words"] for phone in word["phones"]):
            if phone["text"] in voiced:
                times = np.linspace(phone["start"], phone["end"], POINTS)
                voiced[phone["text"]].append(np.isfinite(list(map(pitch.get_value_at_time, times))))
    s, a = map(np.array, voiced.values())
    return [f"{np.mean(one):.1%}" for one in (s[:, POINTS // 2], s.all(axis=1), a[:, POINTS // 2])]


def measured(corpus: Path, language: str, *options: str) -> list[object]:
    """Align a corpus, and return its row of the table."""
    out = corpus.with_name("".join([corpus.name, "-out", *options]))
    arguments = [corpus, out, "--language", language, "--format", "json", *options]
    summary = run_svmhtk("align", *arguments, may_fail=True).messages.splitlines()[-1]
    counts = re.findall(r"(\d+) (?:aligned|failed|doubtful|unspoken)", summary)
    return [" ".join([corpus.name, *options]), *counts, *voiced_shares(corpus, out)]


def main() -> None:
    share, work = folder_arguments(__doc__, "SHARE", "WORK")
    rows = [measured(write_corpus(prompts_of(share, one), work / one), one) for one in LANGUAGES]
    spanish = prompts_of(share, "es")
    spanish = [spanish[number] for number in np.random.default_rng(0).permutation(len(spanish))]
    ends = np.cumsum([soundfile.info(path).duration for path, _ in spanish])
    short = write_corpus(spanish[: np.searchsorted(ends, TRAINING_SECONDS)], work / "es-5-minutes")
    rows += [measured(short, "es"), measured(short, "es", "--train")]
    titles = ["Prompts", "Aligned", "Failed", "Doubtful words", "Unspoken"]
    print_table([*titles, "/s/ voiced at its midpoint", "All through", "/a/ voiced"], *rows)


if __name__ == "__main__":
    main()
