"""svmhtk plot: one utterance's posteriors over time, under the decoded words."""

import argparse
import math
import os

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import ModelInput, Scorer
from svmhtk.cli.common import UsageError, finite, input_entries
from svmhtk.decoding.path_labels import to_labels
from svmhtk.decoding.search import SearchSettings
from svmhtk.decoding.search_network import build_network
from svmhtk.errors import mismatch
from svmhtk.evaluation.pictures import FORMATS, draw_posteriors
from svmhtk.evaluation.posterior_plot import posterior_scorer, summed_by_hmm
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.output import atomic_output, require_writable
from svmhtk.formats.slf import read_slf
from svmhtk.hmm.contexts import expand_contexts
from svmhtk.recognition.score_sources import surviving_path

USAGE = "MODEL FILE [-w NETWORK --dict DICTIONARY] -o PICTURE [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="PICTURE", help=f"ending in {', '.join(FORMATS)}")
    add("-w", dest="network", metavar="NETWORK", help="decode with this word network")
    add("--dict", metavar="FILE", help="and these pronunciations")
    add("--states", action="store_true", help="a row for each class, not for each HMM")
    add("--seconds", type=finite, nargs=2, metavar=("FROM", "TO"), help="show only this stretch")


def run(args: argparse.Namespace) -> int:
    entry, *others = input_entries(args, "MODEL")
    if others:
        raise UsageError(f"expected one FILE, found {1 + len(others)}")
    if (form := os.path.splitext(args.output or "")[1][1:].lower()) not in FORMATS:
        raise UsageError(f"expected -o PICTURE, ending in {', '.join(FORMATS)}")
    if bool(args.network) != bool(args.dict):
        raise UsageError("-w and --dict go together")
    require_writable(args.output, [path := args.arguments[0], entry.path])
    model = AcousticModel.load(path)
    features = ModelInput(model, args.config).read(entry)
    frames, step, words = features.frames, features.period * 1e-7, []
    start, stop = args.seconds or (0, features.seconds)
    first, end = max(0, round(start / step)), min(len(frames), math.ceil(round(stop / step, 6)))
    if first >= end:
        expected = f"--seconds within its {features.seconds:g} s"
        raise mismatch(entry.name, expected, f"{start:g} to {stop:g}")
    if args.network:
        topology, settings = (
            model.topology,
            SearchSettings(grammar_scale=model.grammar_scale, penalty=model.penalty),
        )
        dictionary = expand_contexts(read_dictionary(args.dict), topology.physical_of, args.config)
        network = build_network(read_slf(args.network), dictionary, topology)
        scores = Scorer(model, model.scoring, path).score(frames, entry.path, shifted=True).values
        best = surviving_path(entry.name, len(frames), network, [scores], settings)
        words = to_labels(best, settings, features.period)
    posteriors = np.exp(posterior_scorer(model, path).score(frames, entry.path).values[first:end])
    rows = list(model.classes)
    if not args.states:
        posteriors, rows = summed_by_hmm(model, posteriors)
    title = os.path.basename(entry.name)
    picture = draw_posteriors(title, posteriors, rows, (first * step, end * step), words, form)
    with atomic_output(args.output) as file:
        file.write(picture)
    return 0
