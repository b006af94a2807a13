"""The flags that weigh and prune a search."""

import argparse
from dataclasses import fields

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.values import finite, positive_int, whole_number
from svmhtk.decoding.search_options import SearchOptions
from svmhtk.errors import UsageError
from svmhtk.formats.text import NUMBER
from svmhtk.limits import require_within_limit


def add_weight_options(add: Options) -> None:
    """Add -p and -s."""
    add.value("-p P", finite, "word insertion penalty (to suit the scores)", dest="penalty")
    add.value("-s S", finite, "grammar scale factor (to suit the scores)", dest="grammar_scale")


def add_search_options(add: Options) -> None:
    """Add HVite's flags for scores and beams."""
    add = add.section("the search; with -H and no --lm, -p is 0 and -s is 1, as in HVite")
    add_weight_options(add)
    add.value("-r R", finite, "pronunciation scale (1)", dest="pronunciation_scale", default=1.0)
    beam = "pruning beam (0 for none; only --lm has a default), which -a widens by STEP if it fails"
    add.value("-t BEAM [STEP LIMIT]", finite, beam, dest="beam")
    add.value("--retry STEP LIMIT", finite, argparse.SUPPRESS, dest="beam_steps", nargs=2)
    add.value("-v BEAM", finite, "word-end pruning beam", dest="word_beam")
    add.value("-u N", whole_number, "maximum number of active models", dest="most_models")
    n_best = "keep K tokens a state, and write the N best word sequences (1)"
    add.value("-n K [N]", whole_number, n_best, dest="tokens", default=1)
    add.value("--alternatives N", positive_int, argparse.SUPPRESS, default=1)
    add.value("--lattice-beam BEAM", finite, "keep hypotheses this near the best, in place of -n")


def with_hidden_flags(arguments: list[str]) -> list[str]:
    """Give the optional values of ``-t beam step limit`` and ``-n k N`` flags of their own."""
    rewritten = list(arguments)
    for option, count, hidden in (("-t", 3, "--retry"), ("-n", 2, "--alternatives")):
        for position in reversed(range(len(rewritten) - count)):
            values = rewritten[position + 1 : position + 1 + count]
            if rewritten[position] == option and all(map(NUMBER.fullmatch, values)):
                rewritten.insert(position + 2, hidden)
    return rewritten


def chosen_search_options(args: argparse.Namespace) -> SearchOptions:
    """Return what the flags ask of the search, and refuse values that cannot be meant."""
    for option, beam in (("-t", args.beam), ("-v", args.word_beam)):
        if beam is not None and beam < 0:
            raise UsageError(f"{option}: expected a beam of at least 0, found {beam:g}")
    if args.lattice_beam is not None and args.lattice_beam <= 0:
        raise UsageError(f"--lattice-beam: expected a beam above 0, found {args.lattice_beam:g}")
    require_within_limit(args.tokens, "tokens a state", "-n")
    given = {field.name: getattr(args, field.name) for field in fields(SearchOptions)}
    if not args.align:  # only there does HVite widen its beam
        given["beam_steps"] = None
    return SearchOptions(**given)
