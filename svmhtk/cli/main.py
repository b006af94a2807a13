"""The ``svmhtk`` command. Scripts start it thousands of times, so it imports little."""

import atexit
import gc
import os
import signal
import sys

from svmhtk.errors import SvmhtkError, describe
from svmhtk.version import __version__

VERBS = {
    "demo": "train and test a small recogniser on bundled synthetic speech",
    "align": "find the words and phones in a folder of recordings, and write TextGrids",
    "compare": "measure the boundary errors between two folders of TextGrids",
    "learn-boundaries": "learn from corrected TextGrids where a person puts boundaries",
    "features": "extract features from audio, or convert them, like HCopy",
    "bootstrap": "train a recogniser from recordings and transcripts alone",
    "table": "write balanced, standardised frames for svm-train or another trainer",
    "train": "train a model from aligned features or a table, like svm-train",
    "compress": "shrink a model to a few learnt prototypes",
    "combine": "average tied-state models of the same states, for fewer errors",
    "tune": "choose a model's decoder settings on development data",
    "convert": "make a model from a LIBSVM model or for outside scores, or go back to LIBSVM",
    "classify": "label the rows of a table, like svm-predict",
    "score": "write per-frame scores for HVite or Kaldi, or tandem features",
    "hmms": "write the pass-through HMMs that HVite needs beside the scores",
    "grammar": "compile a grammar into a word network, like HParse",
    "decode": "recognise or align speech, like HVite",
    "listen": "recognise live audio from stdin, or spot keywords in it",
    "merge": "join the outputs of shards in the order of their list",
    "results": "measure word accuracy, like HResults",
    "plot": "draw an alignment, or an utterance's posteriors under its decoded words",
    "report": "compare systems on one HTML page",
    "info": "summarise a model or an HTK file",
}


def usage() -> str:
    """Return the list of verbs."""
    verbs = "".join(f"  {verb:18}{summary}\n" for verb, summary in VERBS.items())
    return (
        "usage: svmhtk VERB [options] [arguments]\n"
        "       svmhtk --help | --version\n\n"
        "Support vector machines as acoustic models for HTK.\n\n"
        f"{verbs}\n"
        "'svmhtk VERB --help' describes a verb."
    )


def version() -> str:
    """Return the version, and the kernels that this processor gets."""
    from svmhtk.runtime import instruction_sets

    return f"svmhtk {__version__} (SIMD path: {instruction_sets.chosen()})"


def main(arguments: list[str] | None = None) -> int:
    """Run a command. Return 0 if everything succeeded, 1 on any failure and 2 on wrong usage."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Imports and dictionaries make many objects and no garbage, so seldom look for any.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)  # nor at the very end, which takes a tenth of a short run
        signal.signal(signal.SIGTERM, _terminate)
    verb, *rest = arguments or [""]
    try:
        if verb in ("-h", "--help"):
            print(usage())
            return 0
        if verb in ("-V", "--version"):
            print(version())
            return 0
        if verb not in VERBS:
            unknown = f"svmhtk: unknown verb {verb!r}; choose from {', '.join(VERBS)}"
            print(unknown if verb else usage(), file=sys.stderr)
            return 2
        # Spares OpenBLAS from starting, as NumPy loads, a thread for every processor.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from svmhtk.cli.verb_runner import run_verb

        return run_verb(verb, rest, summary=VERBS[verb], version=version)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SvmhtkError, OSError, MemoryError) as error:
        message = "out of memory" if isinstance(error, MemoryError) else describe(error)
        program = f"svmhtk {verb}" if verb in VERBS else "svmhtk"
        print(f"{program}: error: {message}", file=sys.stderr)
        return 1
    except _Terminated:
        return 128 + signal.SIGTERM
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


class _Terminated(KeyboardInterrupt):
    """A plain ``kill``, or a job's time limit. It unwinds as Ctrl-C does, and leaves no litter."""


def _terminate(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a second one ends the process at once
    raise _Terminated
