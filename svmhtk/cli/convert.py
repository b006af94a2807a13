"""svmhtk convert: from LIBSVM's model file to ours, and back."""

import argparse
import shlex
from dataclasses import replace

from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.hmms import add_mmf_option
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.scoring import (
    add_scoring_options,
    chosen_scoring,
    given_scoring,
)
from svmhtk.cli.options.standard import (
    exact_arguments,
)
from svmhtk.cli.options.values import (
    InputFile,
    OutputFile,
    finite,
    positive_int,
)
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.hmm.word_weights import NETWORK_KINDS, ChosenWeights
from svmhtk.interop.libsvm_models import convert_libsvm, export_libsvm

USAGE = (
    "LIBSVM_MODEL -o MODEL --classes FILE\n"
    "       (--range FILE | --mean-var FILE | --no-scaling) [-C CONFIG] [-H MMF] [options]\n"
    "       svmhtk convert MODEL --to libsvm -o LIBSVM_MODEL"
)
_FROM_LIBSVM_FLAGS = (
    "classes",
    "range",
    "mean_var",
    "no_scaling",
    "mmfs",
    "hmmlist",
    "priors",
    "dimension",
    "penalty",
    "grammar_scale",
    "sample_rate",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add("-o", dest="output", type=OutputFile, metavar="MODEL", help="the file to write")
    add("--to", choices=("svmhtk", "libsvm"), help="libsvm also writes .range and .classes files")
    add(
        "--classes",
        type=InputFile,
        metavar="FILE",
        help="line n names label n, or lines are 'label name'",
    )
    add_mmf_option(parser, "copy this topology")
    add(
        "--hmmlist",
        type=InputFile,
        metavar="FILE",
        help="the HMMs to keep, and their logical names",
    )
    add(
        "--priors",
        type=InputFile,
        metavar="FILE",
        help="lines of 'class count' (estimated from the support vectors)",
    )
    add_sample_rate_option(parser, trains=True)
    add("--dimension", type=positive_int, metavar="N", help="if the last features are always 0")
    add("--penalty", type=finite, metavar="P", help="the decoder's -p (from the scores' range)")
    add("--grammar-scale", type=finite, metavar="S", help="its -s (likewise)")
    add = parser.add_argument_group("how the training data were scaled (exactly one)").add_argument
    add("--range", type=InputFile, metavar="FILE", help="by svm-scale, which saved this file")
    add(
        "--mean-var",
        type=InputFile,
        metavar="FILE",
        help="an HCompV prototype, or rows of means and variances",
    )
    add("--no-scaling", action="store_true", help="they were not")
    add_scoring_options(parser, "scoring defaults to keep in the model")


def run(args: argparse.Namespace) -> int:
    """Convert in the direction that --to gives."""
    if args.to == "libsvm":
        _to_libsvm(args)
    else:
        _from_libsvm(args)
    return 0


def _from_libsvm(args: argparse.Namespace) -> None:
    (source,) = exact_arguments(args, "LIBSVM_MODEL")
    if not args.output or not args.classes:
        raise UsageError("-o MODEL and --classes FILE are required")
    scalings = [given for given in (args.range, args.mean_var, args.no_scaling) if given]
    if len(scalings) != 1:
        raise UsageError(
            "say how the training data were scaled: "
            "exactly one of --range FILE, --mean-var FILE and --no-scaling"
        )
    args.files.reads(source)
    model = convert_libsvm(
        source,
        args.classes,
        config=args.config,
        range_path=args.range,
        mean_var_path=args.mean_var,
        mmf_paths=args.mmfs,
        hmmlist_path=args.hmmlist,
        priors_path=args.priors,
        dimension=args.dimension,
    )
    scoring = chosen_scoring(args, model.scoring)
    model.require_support_for(scoring, source)
    model = replace(model, scoring=scoring)
    if (chosen := ChosenWeights(args.penalty, args.grammar_scale)) != ChosenWeights():
        model = replace(model, chosen_weights=dict.fromkeys(reversed(NETWORK_KINDS), chosen))
    save_model(model, args.output)
    log.debug("%s: %d classes, %d features", args.output, len(model.classes), model.dimension)


def _to_libsvm(args: argparse.Namespace) -> None:
    (source,) = exact_arguments(args, "MODEL")
    if not args.output:
        raise UsageError("-o LIBSVM_MODEL is required")
    if given_scoring(args) or any(getattr(args, name) for name in _FROM_LIBSVM_FLAGS):
        raise UsageError("--to libsvm takes only MODEL and -o")
    args.files.reads(source)
    for extension in ("classes", "range"):
        args.files.will_write(f"{args.output}.{extension}", role=f"the {extension} file")
    model = load_model(source).require_expansion(source, "LIBSVM")
    export_libsvm(model, source, args.output)
    if model.normalisation.source != "none":
        log.info("scale LIBSVM's input with: svm-scale -r %s", shlex.quote(f"{args.output}.range"))
