"""Give each reader damaged files. It must read them or raise our own error, and do so quickly.

This needs a Unix, for the caps on time and memory. A file that fails is kept in the working folder.
"""

import argparse
import logging
import resource
import signal
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from random import Random

from mutations import mutated
from readers import Reader, all_readers

from svmhtk.errors import SvmhtkError

MOST_SECONDS = 5
MOST_BYTES = 4 << 30


def _too_slow(number: int, frame: object) -> None:
    raise RuntimeError(f"more than {MOST_SECONDS} s")


def outcome(reader: Reader, data: bytes, path: Path) -> str:
    """Return read, refused, or the place and the kind of any other failure."""
    path.write_bytes(data)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    try:
        reader.read(str(path))
    except (SvmhtkError, FileNotFoundError):  # the latter for a file that this one names
        return "refused"
    except Exception as error:
        ours = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if "svmhtk" in frame.filename
        ]
        place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else "elsewhere"
        return f"{type(error).__name__} at {place}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "read"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=3000, help="for each reader (3000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("readers", nargs="*", help="their names in readers.py (all)")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGVTALRM, _too_slow)
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for reader in all_readers():
            if args.readers and reader.name not in args.readers:
                continue
            path = Path(folder, f"input{reader.extension}")
            if (of_sound_file := outcome(reader, reader.sound, path)) != "read":
                raise SystemExit(f"{reader.name}: the sound file gives {of_sound_file}")
            for number in range(args.inputs):
                data = mutated(reader.sound, Random(f"{args.seed} {reader.name} {number}"))
                result = outcome(reader, data, path)
                if result not in ("read", "refused") and not totals[result]:
                    kept = Path(f"failure-{len(totals)}{reader.extension}")
                    kept.write_bytes(data)
                    print(f"{reader.name}: {result}, on {kept}", flush=True)
                totals[result] += 1
    read, refused = totals["read"], totals["refused"]
    failed = totals.total() - read - refused
    print(f"{totals.total()} inputs: {read} read, {refused} refused, {failed} failed")
    raise SystemExit(failed > 0)


if __name__ == "__main__":
    main()
