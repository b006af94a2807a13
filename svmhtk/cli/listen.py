"""svmhtk listen: recognise live audio."""

import argparse
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from typing import cast

from svmhtk.bundled import ENGLISH
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.search import add_weight_options
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import finite, not_negative, positive_int
from svmhtk.cli.options.words import add_word_options, chosen_word_sources
from svmhtk.cli.reporting import print_lines
from svmhtk.decoding.grammar_compiler import read_network
from svmhtk.decoding.search_options import SearchOptions
from svmhtk.errors import SvmhtkError, UsageError, mismatch
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.live_results import Result, format_result
from svmhtk.formats.pcm_stream import PcmStream
from svmhtk.formats.slf import Lattice
from svmhtk.formats.text import read_lines
from svmhtk.recognition.listener import Listener
from svmhtk.recognition.stream import Stream, StreamOptions

EXAMPLE = "--model english -w commands.gram < speech.wav"
USAGE = "[--model MODEL] (-w NETWORK | --lm ARPA | --keywords FILE) [options] < SAMPLES"
NOTE = (
    "Stdin has 16-bit little-endian mono samples, or a WAV file, as from "
    "'arecord -f S16_LE -r 16000'. Each line of stdout is JSON with text, final, start, end and "
    "confidence. Rejected speech has an empty text."
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    usual = StreamOptions()
    add.input("--model MODEL", f"the acoustic model ({ENGLISH})", default=ENGLISH)
    add.input("-w NETWORK", "a grammar, or a word network in SLF", dest="network")
    add.input("--lm ARPA", "or an n-gram language model")
    add.input("--keywords FILE", "or words and phrases to spot in running speech, one a line")
    add.value("--rate HZ", positive_int, "sample rate of stdin (its header's, or else the model's)")
    add_sample_rate_option(add)
    rejects = f"reject words of a lower confidence; 0 rejects none ({usual.threshold:g})"
    add.value("--threshold C", finite, rejects, default=usual.threshold)
    ends = f"silence that ends an utterance ({usual.pause:g})"
    add.value("--pause SECONDS", finite, ends, default=usual.pause)
    add_word_options(add)
    add = add.section("the search")
    add_weight_options(add)
    add.value(
        "-t BEAM", not_negative, "pruning beam, or 0 for none (to suit the scores)", dest="beam"
    )


def run(args: argparse.Namespace) -> int:
    """Recognise stdin until it ends."""
    options, words = _chosen_options(args), chosen_word_sources(args)
    search = SearchOptions(penalty=args.penalty, grammar_scale=args.grammar_scale, beam=args.beam)
    listener = Listener(chosen_model_system(args, args.model), _language(args), words, search)
    source = PcmStream(cast(BufferedIOBase, sys.stdin.buffer), "stdin")
    if source.rate is not None:
        if args.rate not in (None, source.rate):
            raise mismatch("stdin: header", f"{args.rate} Hz, as --rate gives", f"{source.rate} Hz")
        options = replace(options, rate=source.rate)
    _relay(source, listener.stream(options))
    return 0


def _relay(source: PcmStream, stream: Stream) -> None:
    """Print the results as they come. Ctrl-C ends the input, so the last words are not lost."""
    results: list[Result] = []
    try:
        for block in source.blocks():
            with _interrupts_deferred():
                results += stream.feed(block)
            while results:
                print_lines([format_result(results.pop(0))])
    except KeyboardInterrupt:
        print_lines(map(format_result, results + stream.finish()))
        raise
    print_lines(map(format_result, stream.finish()))


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A stream that was interrupted within a step could not be finished."""
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _language(args: argparse.Namespace) -> Lattice | ArpaFile | Sequence[str]:
    if args.keywords:
        return [line.text for line in read_lines(args.keywords)]
    return ArpaFile.read(args.lm) if args.lm else read_network(args.network)


def _chosen_options(args: argparse.Namespace) -> StreamOptions:
    if sum(map(bool, (args.network, args.lm, args.keywords))) != 1:
        raise UsageError("give one of -w NETWORK, --lm ARPA and --keywords FILE")
    if args.arguments or args.scripts or sys.stdin is None or sys.stdin.isatty():
        raise UsageError("the audio comes on stdin: from a pipe, or from < FILE")
    try:
        return StreamOptions(rate=args.rate, threshold=args.threshold, pause=args.pause)
    except SvmhtkError as error:
        raise UsageError(f"--{error}") from None
