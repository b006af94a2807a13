"""The flags that weigh and prune a search."""

import argparse
import math
from dataclasses import replace

from svmhtk.cli.options.values import finite, whole_number
from svmhtk.cli.reporting import log
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import UsageError
from svmhtk.frontend.config_keys import flag


def add_search_options(parser: argparse.ArgumentParser) -> None:
    """Add HVite's flags for scores and beams."""
    add = parser.add_argument
    add(
        "-p",
        dest="penalty",
        type=finite,
        metavar="P",
        help="added for each word (to suit the scores and the network; 0 with -H and no --lm)",
    )
    add(
        "-s",
        dest="grammar_scale",
        type=finite,
        metavar="S",
        help="grammar scale (likewise; 1 with -H and no --lm)",
    )
    add(
        "-r",
        dest="pronunciation_scale",
        type=finite,
        default=1.0,
        metavar="R",
        help="scale of pronunciation probabilities (1)",
    )
    add(
        "-t",
        dest="beam",
        type=finite,
        metavar="BEAM [STEP LIMIT]",
        help="prune (0: do not; only --lm has a default); -a widens a beam that fails",
    )
    add("--retry", type=finite, nargs=2, help=argparse.SUPPRESS)  # STEP and LIMIT
    add("-v", dest="word_beam", type=finite, metavar="BEAM", help="prune word ends")
    add("-u", dest="most_models", type=whole_number, metavar="N", help="active models at most")
    add(
        "--lattice-beam",
        type=finite,
        metavar="BEAM",
        help="keep the rivals within BEAM of the best path, in place of -n's tokens",
    )


def check_search_options(args: argparse.Namespace) -> None:
    """Refuse beams that cannot be meant."""
    for option, beam in (("-t", args.beam), ("-v", args.word_beam)):
        if beam is not None and beam < 0:
            raise UsageError(f"{option}: expected a beam of at least 0, found {beam:g}")
    if args.lattice_beam is not None and args.lattice_beam <= 0:
        raise UsageError(f"--lattice-beam: expected a beam above 0, found {args.lattice_beam:g}")


def chosen_settings(
    args: argparse.Namespace, defaults: SearchSettings, *, usual_scale: float, wants_rivals: bool
) -> SearchSettings:
    """Return the ``defaults``, as the flags change them."""
    settings = replace(
        defaults.weighted(grammar_scale=args.grammar_scale, penalty=args.penalty),
        pronunciation_scale=args.pronunciation_scale,
        forces_output=flag(args.config, "FORCEOUT"),
        trace_models=args.models,
        trace_states=args.states,
    )
    log.debug("weighing words with -p %g -s %g", settings.penalty, settings.grammar_scale)
    settings = settings.with_beam(args.beam, usual_scale, has_ngrams=bool(args.lm))
    if args.align and args.retry:  # only here does HVite widen its beam
        settings = settings.with_beam_steps(*args.retry)
    if args.word_beam is not None:
        settings = replace(settings, word_beam=args.word_beam or math.inf)
    if args.most_models is not None:
        settings = replace(settings, most_models=min(args.most_models, 1 << 26))
    if args.lm:
        message = "pruning with -t %g -v %g -u %d"
        log.debug(message, settings.beam, settings.word_beam, settings.most_models)

    if not (args.lm or args.lattice_beam):
        settings = replace(settings, tokens=max(1, args.tokens))
    if not wants_rivals:
        return settings
    if args.lattice_beam:
        return replace(settings, rival_beam=args.lattice_beam)
    return settings.with_default_rivals(usual_scale)
