"""Check that real HVite finds the words that svmhtk's own decoder does.

This runs ``svmhtk score`` and the HVite command that it prints, and then ``svmhtk decode --model``.
Two word strings with the same phones, such as EIGHT N and A TEN, tie exactly, so either is right.
The exit status is 1 if any utterance differs otherwise. HVite must be on PATH.
"""

import argparse
import functools
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from command_runner import THIS_PYTHONS_SVMHTK, run_svmhtk

from svmhtk.formats.dictionary import Dictionary, read_dictionary
from svmhtk.formats.mlf import read_mlf

Phones = tuple[str, ...]


def run_hvite(model: str, files: str, network: str, dictionary: str, scratch: Path) -> Path:
    """Score the files, run the command that is printed, and return the MLF that HVite wrote."""
    run = run_svmhtk("score", model, "-S", files, "-l", scratch, program=THIS_PYTHONS_SVMHTK)
    printed = run.messages.split("decode with: ")[1].splitlines()[0]
    blanks = {"NETWORK": network, "DICTIONARY": dictionary}
    subprocess.run([blanks.get(word, word) for word in shlex.split(printed)], check=True)
    return scratch / "recognised.mlf"


def run_decode(model: str, files: str, network: str, dictionary: str, scratch: Path) -> Path:
    """Decode the files with no score files between, and return the MLF."""
    mlf = scratch / "decoded.mlf"
    task = ["-S", files, "-w", network, "-l", "*", "-i", mlf, dictionary]
    run_svmhtk("decode", "--model", model, *task, program=THIS_PYTHONS_SVMHTK)
    return mlf


def words_by_utterance(mlf: Path) -> dict[str, list[str]]:
    """Read the best words of each utterance."""
    return {
        entry.name: [label.name for label in entry.transcription[0]] for entry in read_mlf(str(mlf))
    }


def sound_alike(first: Sequence[str], second: Sequence[str], dictionary: Dictionary) -> bool:
    """Tell whether two strings of written words can be said with the same phones.

    They must also be equally long, since the word penalty would otherwise break the tie.
    """
    said_as: dict[str, list[Phones]] = {}
    for pronunciations in dictionary.words.values():
        for pronunciation in pronunciations:
            said_as.setdefault(pronunciation.output, []).append(tuple(pronunciation.phones))

    @functools.cache
    def match(behind: Phones, ahead: Phones, spare: Phones) -> bool:
        """Match the words that are left, given the ``spare`` phones that ``ahead`` has said."""
        if not behind:
            return not ahead and not spare
        for phones in said_as[behind[0]]:
            shared = min(len(phones), len(spare))
            if phones[:shared] != spare[:shared]:
                continue
            if len(phones) > len(spare):
                matches = match(ahead, behind[1:], phones[shared:])
            else:
                matches = match(behind[1:], ahead, spare[shared:])
            if matches:
                return True
        return False

    return len(first) == len(second) and match(tuple(first), tuple(second), ())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", metavar="LIST")
    parser.add_argument("network", metavar="NETWORK")
    parser.add_argument("dictionary", metavar="DICTIONARY")
    args = parser.parse_args()
    if not shutil.which("HVite"):
        raise SystemExit("HVite is not on PATH")
    task = (args.model, args.files, args.network, args.dictionary)
    with tempfile.TemporaryDirectory() as scratch:
        hvites = words_by_utterance(run_hvite(*task, scratch=Path(scratch)))
        ours = words_by_utterance(run_decode(*task, scratch=Path(scratch)))

    dictionary = read_dictionary(args.dictionary)
    counts: Counter[str] = Counter()
    for name, words in ours.items():
        theirs = hvites.get(name)
        if words == theirs:
            counts["same"] += 1
            continue
        verdict = "tied" if theirs and sound_alike(words, theirs, dictionary) else "different"
        counts[verdict] += 1
        print(f"{name}, {verdict}:\n  decode: {' '.join(words)}")
        print(f"  HVite:  {'no path' if theirs is None else ' '.join(theirs)}")
    print(f"{counts['same']} the same, {counts['tied']} tied, {counts['different']} different")
    if counts["different"]:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
