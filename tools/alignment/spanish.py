"""Align real Spanish with no model: Asterisk's telephone prompts, and a dictionary from spelling.

SOUNDS is the folder es of Debian's asterisk-core-sounds-es-wav, and TEXT is the file
core-sounds-es.txt.gz of asterisk-core-sounds-es. Nobody has marked the boundaries, so this asks
whether the phones that are found have the sound that they should.
"""

import csv
import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import soundfile
from libri5_folders import folder_arguments, run_svmhtk
from num2words import num2words

# Each rule rewrites what the ones before it left, in the Spanish of Mexico. Capitals are done with.
RULES = [
    ("ch", "C"), ("ll", "Y"), ("rr|^r|(?<=[nls])r", "R"), ("qu", "k"), ("h", ""),
    ("g(?=[ei])|j", "X"), ("gu(?=[ei])", "g"), ("ü", "u"), ("c(?=[ei])|z", "s"), ("c", "k"),
    ("x", "ks"), ("v", "b"), ("w", "u"), ("ñ", "N"), ("y(?=[aeiou])", "Y"), ("y", "i"),
]  # fmt: skip
NAMES = {"C": "tS", "Y": "jj", "R": "rr", "X": "x", "N": "ny"}
WITHOUT_STRESS = str.maketrans("áéíóú", "aeiou")
VOWELS, VOICELESS = set("aeiou"), {"p", "t", "k", "s", "f", "x", "tS"}


def phones_of(word: str) -> list[str]:
    """Return the phones of a word in small letters."""
    word = word.translate(WITHOUT_STRESS)
    for letters, sound in RULES:
        word = re.sub(letters, sound, word)
    return [NAMES.get(sound, sound) for sound in word]


def gather(sounds: Path, text: Path, corpus: Path) -> list[str]:
    """Copy the prompts that are speech, write their transcripts, and return those."""
    transcripts = []
    for line in gzip.decompress(text.read_bytes()).decode().splitlines():
        name, _, said = (part.strip() for part in line.partition(":"))
        if (sounds / f"{name}.wav").exists() and re.match(r"[^\[<(]", said):
            path = corpus / "allison" / f"{name.replace('/', '-')}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(sounds / f"{name}.wav", path)
            path.with_suffix(".txt").write_text(said + "\n", encoding="utf-8")
            transcripts.append(said)
    return transcripts


def write_dictionary(transcripts: list[str], path: Path) -> None:
    """Spell out the transcripts' words, and those of the numbers."""
    text = " ".join([*transcripts, *(num2words(number, lang="es") for number in range(1001))])
    words = sorted(set(re.findall("[a-záéíóúüñ]+", text.lower())))
    lines = [f"{word}\t{' '.join(phones_of(word))}\n" for word in words if phones_of(word)]
    path.write_text("".join(lines), encoding="utf-8")


def vowels_louder(corpus: Path, out: Path, shift: float) -> float:
    """Return how often a vowel is louder than a voiceless neighbour, with the times shifted."""
    outcomes = []
    for path in out.rglob("*.json"):
        aligned = json.loads(path.read_text(encoding="utf-8"))
        samples, rate = soundfile.read(corpus / aligned["recording"])
        for word in aligned["words"]:
            powers = []
            for phone in word["phones"]:
                first, end = (round((phone[edge] + shift) * rate) for edge in ("start", "end"))
                powers.append(np.sum(samples[max(first, 0) : end] ** 2) / (end - first))
            names = [phone["text"] for phone in word["phones"]]
            outcomes += [
                powers[one] > powers[other]
                for one in range(len(names))
                for other in (one - 1, one + 1)
                if 0 <= other < len(names) and names[one] in VOWELS and names[other] in VOICELESS
            ]
    return float(np.mean(outcomes))


def main() -> None:
    sounds, text, work = folder_arguments(__doc__, "SOUNDS", "TEXT", "WORK")
    corpus, out = work / "prompts", work / "prompts-out"
    write_dictionary(gather(sounds, text, corpus), work / "spanish.dict")
    options = ["--dict", work / "spanish.dict", "--language", "es"]
    options += ["--format", "textgrid", "--format", "json"]
    run = run_svmhtk("align", corpus, out, "--train", *options, may_fail=True)
    print(run.messages.splitlines()[-1])
    with (out / "fit.tsv").open(encoding="utf-8") as table:
        for row in list(csv.DictReader(table, delimiter="\t"))[:8]:
            said = (corpus / row["file"]).with_suffix(".txt").read_text(encoding="utf-8")
            print(f"  {row['fit']:8}{row['file']:40}{row['end']:>6} s  {said[:60].strip()}")
    shares = [f"{vowels_louder(corpus, out, shift):.1%}" for shift in (0, -0.05, 0.05)]
    print("A vowel is louder than a voiceless consonant beside it in {} of cases.".format(*shares))
    print("With the times moved 50 ms back or on, that is {1} and {2}.".format(*shares))


if __name__ == "__main__":
    main()
