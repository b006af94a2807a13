"""Try the installed svmhtk as a new user would: the demo, align and listen.

It needs the extra ``english``, works in a temporary folder, and uses no shell.
"""

import json
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import soundfile

SENTENCE = Path(__file__).parents[2] / "tests/english/books.flac"
TEXT = "He said don't stop now and bought 21 well-known books."
GRAMMAR = "( HE SAID ( DON'T | DO ) STOP NOW AND BOUGHT TWENTY ( ONE | TWO ) WELL KNOWN BOOKS )"
HEARD = "HE SAID DON'T STOP NOW AND BOUGHT TWENTY ONE WELL KNOWN BOOKS"
LEAST_ACCURACY = 95
SPEECH_START, SPEECH_END = 0.161, 3.396  # in seconds, by the synthesiser
MOST_SECONDS_OFF = 0.05


def svmhtk(*arguments: object, samples: bytes = b"") -> str:
    """Run the command of this Python's environment, and return what it prints."""
    command = [Path(sysconfig.get_path("scripts"), "svmhtk"), *arguments]
    done = subprocess.run(list(map(str, command)), input=samples, capture_output=True)
    if done.returncode:
        raise SystemExit(f"{arguments[0]} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout.decode()


def require(is_right: bool, finding: str) -> None:
    """Print a finding, and stop if it is wrong."""
    if not is_right:
        raise SystemExit(f"wrong: {finding}")
    print(finding, flush=True)


def try_demo(folder: Path) -> None:
    accuracy = float(re.findall(r"Acc=([-\d.]+)", svmhtk("demo", folder / "digits"))[-1])
    require(accuracy >= LEAST_ACCURACY, f"demo: {accuracy}% word accuracy")


def try_align(folder: Path) -> None:
    corpus, out = folder / "año 1", folder / "aligned"
    corpus.mkdir()
    shutil.copy(SENTENCE, corpus)
    (corpus / "books.txt").write_text(TEXT)
    svmhtk("align", corpus, out, "--format", "textgrid", "--format", "json")
    words = json.loads((out / "books.json").read_bytes())["words"]
    found = f"align: {len(words)} words, from {words[0]['start']} to {words[-1]['end']} s"
    errors = (words[0]["start"] - SPEECH_START, words[-1]["end"] - SPEECH_END)
    has_grid = b'"books"' in (out / "books.TextGrid").read_bytes()
    require(has_grid and max(map(abs, errors)) <= MOST_SECONDS_OFF, found)


def try_listen(folder: Path) -> None:
    grammar = folder / "sentence.gram"
    grammar.write_text(GRAMMAR)
    samples, rate = soundfile.read(SENTENCE, dtype="int16")
    lines = svmhtk("listen", "-w", grammar, "--rate", rate, samples=samples.tobytes())
    results = map(json.loads, lines.splitlines())
    heard = " ".join(result["text"] for result in results if result["final"])
    require(heard == HEARD, f"listen: {heard}")


def main() -> None:
    print(svmhtk("--version").strip(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for trial in (try_demo, try_align, try_listen):
            trial(Path(folder))


if __name__ == "__main__":
    main()
