"""svmhtk convert: a model from LIBSVM's or for outside scores, and back to LIBSVM's."""

import argparse
import shlex
from dataclasses import replace

from svmhtk.acoustic.machines.outside import KINDS
from svmhtk.acoustic.model import AnyModel
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.storage import description_path, load_description, load_model, save_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.data import add_topology_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.scoring import add_scoring_options, chosen_scoring, given_scoring
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.values import finite, given_flags, positive_int, refuse_given
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.hmm.word_weights import NETWORK_KINDS, ChosenWeights
from svmhtk.interop.libsvm_models import convert_libsvm, convert_libsvm_of_table, export_libsvm
from svmhtk.interop.outside_scores import outside_model_of_classes, outside_model_of_table

EXAMPLE = "svm.model --table train.rows -o model.svmhtk"
USAGE = (
    "LIBSVM_MODEL -o MODEL --table FILE [options]\n"
    "       svmhtk convert --outside KIND -o MODEL (--table FILE | --classes FILE) [options]\n"
    "       svmhtk convert LIBSVM_MODEL -o MODEL --classes FILE\n"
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
    add.input("--table FILE", "the table that the classifier was trained on, from svmhtk table")
    add.choice("--outside", list(KINDS), "make a model that takes another classifier's scores")
    add.value("--penalty P", finite, "store this as the decoder's -p (from the scores' range)")
    add.value("--grammar-scale S", finite, "store this as its -s (from the scores' range)")
    add = add.section("in place of --table")
    add_topology_options(add)
    add.input("--priors FILE", "lines of 'class count' (estimated from the support vectors)")
    add_sample_rate_option(add, trains=True)
    add.value("--dimension N", positive_int, "number of features, if the last are always 0")
    add = add.section("how the training data were scaled (exactly one, unless there is a --table)")
    add.input("--range FILE", "by svm-scale, which saved this range file")
    add.input("--mean-var FILE", "by this HCompV prototype, or these rows of means and variances")
    add.switch("--no-scaling", "the data were not scaled")
    add_scoring_options(add, "scoring defaults to store in the model")


def run(args: argparse.Namespace) -> int:
    """Convert in the direction that --to gives."""
    if args.to == "libsvm":
        _to_libsvm(args)
        return 0
    if not args.output or not (args.classes or args.table):
        raise UsageError("-o MODEL and --classes FILE are required (or --table for --classes)")
    source, model = _outside(args) if args.outside else _from_libsvm(args)
    scoring = chosen_scoring(args, model.scoring)
    model.require_support_for(scoring, source)
    model = replace(model, scoring=scoring)
    if (chosen := ChosenWeights(args.penalty, args.grammar_scale)) != ChosenWeights():
        model = replace(model, chosen_weights=dict.fromkeys(reversed(NETWORK_KINDS), chosen))
    save_model(model, args.output)
    log.debug("%s: %d classes, %d features", args.output, len(model.classes), model.dimension)
    return 0


def _description(args: argparse.Namespace) -> ModelOutline:
    if given_flags(args, (*_SCALING_FLAGS, *_CLASS_FLAGS, "configs", "dimension")):
        raise UsageError("--table gives the classes, scaling, priors, front end and HMMs itself")
    args.files.reads(description_path(args.table))
    return load_description(args.table)


def _outside(args: argparse.Namespace) -> tuple[str, AnyModel]:
    if args.arguments or args.scripts:
        raise UsageError("--outside takes no files of scores: give those to score or decode")
    refuse_given(args, (*_SCALING_FLAGS, "dimension", "sample_rate"), "is not for --outside")
    if args.table:
        return args.table, outside_model_of_table(args.outside, _description(args), args.table)
    files = {"mmf_paths": args.mmfs, "hmmlist_path": args.hmmlist, "priors_path": args.priors}
    return args.classes, outside_model_of_classes(args.outside, args.classes, args.config, **files)


def _from_libsvm(args: argparse.Namespace) -> tuple[str, AnyModel]:
    (source,) = exact_arguments(args, "LIBSVM_MODEL")
    args.files.reads(source)
    if args.table:
        model = convert_libsvm_of_table(source, _description(args))
        return source, model.with_rate_from(args.config)
    if len(given_flags(args, _SCALING_FLAGS)) != 1:
        raise UsageError(
            "say how the training data were scaled: "
            "exactly one of --range FILE, --mean-var FILE and --no-scaling"
        )
    return source, convert_libsvm(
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


def _to_libsvm(args: argparse.Namespace) -> None:
    (source,) = exact_arguments(args, "MODEL")
    if not args.output:
        raise UsageError("-o LIBSVM_MODEL is required")
    if given_scoring(args) or given_flags(
        args, [*_FROM_LIBSVM_FLAGS, "sample_rate", "table", "outside"]
    ):
        raise UsageError("--to libsvm takes only MODEL and -o")
    args.files.reads(source)
    for extension in ("classes", "range"):
        args.files.will_write(f"{args.output}.{extension}", role=f"the {extension} file")
    model = load_model(source).require_expansion(source, "LIBSVM")
    export_libsvm(model, source, args.output)
    if model.normalisation.source != "none":
        log.info("scale LIBSVM's input with: svm-scale -r %s", shlex.quote(f"{args.output}.range"))
