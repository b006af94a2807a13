"""svmhtk convert: from LIBSVM's model file to ours, and back."""

import argparse
import shlex
from dataclasses import replace

from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.data import add_topology_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.scoring import add_scoring_options, chosen_scoring, given_scoring
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.values import finite, given_flags, positive_int
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.hmm.word_weights import NETWORK_KINDS, ChosenWeights
from svmhtk.interop.libsvm_models import convert_libsvm, export_libsvm

EXAMPLE = "svm.model --classes classes --range svm.range -C mfcc.conf -o model.svmhtk"
USAGE = (
    "LIBSVM_MODEL -o MODEL --classes FILE\n"
    "       (--range FILE | --mean-var FILE | --no-scaling) [-C CONFIG] [-H MMF] [options]\n"
    "       svmhtk convert MODEL --to libsvm -o LIBSVM_MODEL"
)
_SCALING_FLAGS = ("range", "mean_var", "no_scaling")
_CLASS_FLAGS = ("classes", "mmfs", "hmmlist", "priors")
_FROM_LIBSVM_FLAGS = (*_SCALING_FLAGS, *_CLASS_FLAGS, "dimension", "penalty", "grammar_scale")


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL", "the model file to write", dest="output")
    add.choice("--to", ("svmhtk", "libsvm"), "output format; libsvm adds .range and .classes files")
    add_topology_options(add)
    add.input("--priors FILE", "lines of 'class count' (estimated from the support vectors)")
    add_sample_rate_option(add, trains=True)
    add.value("--dimension N", positive_int, "number of features, if the last are always 0")
    add.value("--penalty P", finite, "store this as the decoder's -p (from the scores' range)")
    add.value("--grammar-scale S", finite, "store this as its -s (from the scores' range)")
    add = add.section("how the training data were scaled (exactly one)")
    add.input("--range FILE", "by svm-scale, which saved this range file")
    add.input("--mean-var FILE", "by this HCompV prototype, or these rows of means and variances")
    add.switch("--no-scaling", "the data were not scaled")
    add_scoring_options(add, "scoring defaults to store in the model")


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
    if len(given_flags(args, _SCALING_FLAGS)) != 1:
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
    if given_scoring(args) or given_flags(args, [*_FROM_LIBSVM_FLAGS, "sample_rate"]):
        raise UsageError("--to libsvm takes only MODEL and -o")
    args.files.reads(source)
    for extension in ("classes", "range"):
        args.files.will_write(f"{args.output}.{extension}", role=f"the {extension} file")
    model = load_model(source).require_expansion(source, "LIBSVM")
    export_libsvm(model, source, args.output)
    if model.normalisation.source != "none":
        log.info("scale LIBSVM's input with: svm-scale -r %s", shlex.quote(f"{args.output}.range"))
