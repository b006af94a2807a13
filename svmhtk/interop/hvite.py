"""Carry outside scores through an unmodified HVite.

A frame holds x_j = sqrt(-2 s_j). State j's Gaussian has zero means, GConst 0, and variance
1 in dimension j and 1e30 elsewhere, so HVite computes its log density as -x_j^2 / 2 = s_j.
A tied-state model has too many states for that, and takes ``low_rank_encoding`` instead.
"""

import os
import re
import shlex

import numpy as np

from svmhtk.acoustic.machines.scorer import ClassScores, Scorer
from svmhtk.acoustic.model import AnyModel
from svmhtk.errors import listing, mismatch
from svmhtk.formats.hmmlist import read_hmmlist, write_hmmlist
from svmhtk.formats.kinds import USER
from svmhtk.formats.mmf import Gaussian, Hmm, HmmSet, State, write_mmf
from svmhtk.formats.parameters import HTK_MAX_COLUMNS
from svmhtk.hmm.word_weights import NetworkKind
from svmhtk.interop.low_rank_encoding import encode_bottlenecks, low_rank_gaussians
from svmhtk.runtime.resources import Resources
from svmhtk.storage.output import write_lines

SCORE_LIST = "scores.scp"
_IGNORING_VARIANCE = 1e30
# Passed last, and with module prefixes, these beat whatever the user's own config sets.
_HVITE_CONFIG = (
    "HPARM: TARGETKIND = USER",
    "HPARM: SOURCEKIND = USER",
    "HPARM: SOURCEFORMAT = HTK",
    "HWAVE: SOURCEFORMAT = HTK",
    "NATURALREADORDER = F",
)


def encoded_scores(
    scorer: Scorer, features: np.ndarray, source: str, resources: Resources
) -> ClassScores:
    """Return the frames that HVite reads, for one whole utterance's features."""
    values, fallbacks = scorer.compact(features, source, resources)
    if scorer.output_layer:
        return ClassScores(encode_bottlenecks(values))
    np.abs(values, out=values)
    values *= 2
    return ClassScores(np.sqrt(values, out=values), fallbacks)


def require_fit_for_hvite(scorer: Scorer, model_path: str, folder: str) -> None:
    """Refuse a model that HVite cannot read, or a folder where the user's files would be lost."""
    model = scorer.model
    if not scorer.output_layer and len(model.classes) > HTK_MAX_COLUMNS:
        found = f"{len(model.classes)} (use 'svmhtk decode --model')"
        raise mismatch(model_path, f"at most the {HTK_MAX_COLUMNS} classes that HVite reads", found)
    _require_nothing_lost(model, folder)


def _require_nothing_lost(model: AnyModel, folder: str) -> None:
    """Check hmmdefs and hmmlist, which are also what people call their own files."""
    existing = os.path.join(folder, "hmmdefs")
    if os.path.isfile(existing):
        with open(existing, "rb") as file:
            kind = re.search(rb"<((?:MFCC|PLP|FBANK|MELSPEC|LP)\w*)>", file.read(1024).upper())
        if kind:
            found = f"trained {kind[1].decode()} models, which would be lost (use another folder)"
            raise mismatch(existing, "no file, or pass-through models", found)
    existing = os.path.join(folder, "hmmlist")
    ours = os.path.exists(os.path.join(folder, "hvite.args"))
    if not ours and os.path.isfile(existing) and os.path.getsize(existing):
        others = [name for name in read_hmmlist(existing) if name not in model.topology.physical_of]
        if others:
            found = f"{listing(others)}, which would be lost (use another folder)"
            raise mismatch(existing, "no file, or the model's own HMMs", found)


def hvite_files(folder: str) -> list[str]:
    """Return the files that ``write_hvite_files`` writes."""
    names = ("hmmdefs", "hmmlist", "hvite.conf", "hvite.args")
    return [os.path.join(folder, name) for name in names]


def write_hvite_files(scorer: Scorer, folder: str) -> None:
    """Write hmmdefs, hmmlist, hvite.conf and hvite.args, for the scores of ``scorer``."""
    model = scorer.model
    config = [*_HVITE_CONFIG, *map(str, model.context_settings)]
    if layer := scorer.output_layer:
        gaussians = low_rank_gaussians(layer.weights, layer.bias)
    else:
        count = len(model.classes)
        variances = np.where(np.eye(count, dtype=bool), 1.0, _IGNORING_VARIANCE)
        gaussians = [
            Gaussian(mean=np.zeros(count), variance=variance, gconst=0.0) for variance in variances
        ]
    states = [
        State(mixture=[(1.0, gaussian)], name=name)
        for name, gaussian in zip(model.classes, gaussians, strict=True)
    ]
    hmms = {
        name: Hmm([states[column] for column in shape.columns], shape.transitions)
        for name, shape in model.topology.hmms.items()
    }
    hmm_set = HmmSet(kind=USER, dimension=len(gaussians[0].mean), hmms=hmms)
    write_mmf(os.path.join(folder, "hmmdefs"), hmm_set, states)
    write_hmmlist(os.path.join(folder, "hmmlist"), model.topology.physical_of)
    write_lines(os.path.join(folder, "hvite.conf"), config)
    write_lines(os.path.join(folder, "hvite.args"), [" ".join(_weights(scorer))])


def hvite_command(scorer: Scorer, folder: str) -> str:
    """Return the command that decodes ``folder``. The user supplies NETWORK and DICTIONARY."""
    if folder.startswith("-"):
        folder = os.path.join(".", folder)
    command = ["HVite"]
    for flag, name in (("-C", "hvite.conf"), ("-H", "hmmdefs"), ("-S", SCORE_LIST)):
        command += [flag, os.path.join(folder, name)]
    command += _weights(scorer)
    command += ["-l", "*", "-i", os.path.join(folder, "recognised.mlf")]
    command += ["-w", "NETWORK", "DICTIONARY", os.path.join(folder, "hmmlist")]
    return shlex.join(command)


def network_for_hvite(model: AnyModel) -> NetworkKind:
    """Return the kind of network that hvite.args is for: the last one tuned for, or else a loop."""
    return next(reversed(model.chosen_weights), "loop")


def _weights(scorer: Scorer) -> list[str]:
    penalty, scale = (
        np.format_float_positional(float(value), trim="0")
        for value in scorer.word_weights(network_for_hvite(scorer.model))
    )
    return ["-p", penalty, "-s", scale]
