"""Describe a model or an HTK file as rows of a name and a value."""

import math
import os
import re
from dataclasses import astuple

from svmhtk.acoustic.model import AnyModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.storage import load_model
from svmhtk.errors import mismatch
from svmhtk.formats.audio import open_audio
from svmhtk.formats.config import Config
from svmhtk.formats.containers import has_audio_signature
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.model_file import is_model_file, read_model_file
from svmhtk.formats.npy import NPY_SIGNATURE
from svmhtk.formats.parameters import HEADER_BYTES, parse_header, read_parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.settings import as_setting
from svmhtk.hmm.topology import from_hmm_set
from svmhtk.hmm.word_weights import ChosenWeights, NetworkKind

Rows = dict[str, object]

_NETWORK_TITLES: dict[NetworkKind, str] = {
    "loop": "Decoding a loop",
    "weighted": "Weighted network",
    "ngram": "N-gram",
}
_MMF_START = re.compile(rb"(\xef\xbb\xbf)?\s*~[a-zA-Z]")


def summarise(entry: Entry, config: Config) -> Rows:
    """Describe a file of any kind that we read. Features appear as ``config`` would load them."""
    if os.path.exists(entry.path) and not os.path.isfile(entry.path):
        raise mismatch(entry.path, "a file, which can be read twice", "a pipe or a folder")
    with open(entry.path, "rb") as file:
        start = file.read(HEADER_BYTES)
    is_libsvm_model = start.startswith(b"svm_type")  # load_model then points to convert
    if is_model_file(entry.path) or is_libsvm_model:
        model = load_model(entry.path)
        return {"Model format": read_model_file(entry.path).version} | _model_rows(model)
    reader = FeatureReader.from_config(config)
    if _MMF_START.match(start):
        return _hmm_set_rows(entry.path)
    if reader.settings.targetkind is None and has_audio_signature(start):
        return _audio_rows(entry)
    return _feature_rows(entry, reader, start)


def _audio_rows(entry: Entry) -> Rows:
    with open_audio(entry.path, entry.segment) as audio:
        samples = sum(map(len, audio.blocks))
    return {
        "Sample rate": f"{1e7 / audio.period:.0f} Hz",
        "Channels": audio.channels,
        "Samples": f"{samples} ({samples * audio.period * 1e-7:.2f} s)",
    }


def _feature_rows(entry: Entry, reader: FeatureReader, start: bytes) -> Rows:
    is_array = entry.offset is not None or start.startswith(NPY_SIGNATURE)
    if reader.settings.targetkind is None and not is_array:
        features = read_parameters(entry.path, reader.little_endian, entry.segment)
    else:
        features = reader.read(entry)
    header = None if has_audio_signature(start) else parse_header(start, reader.little_endian)
    stored_as = header.kind if header and not reader.needs_source_format else "audio"
    return {
        "Parameter kind": features.kind,
        "Stored as": "a matrix" if is_array else stored_as,
        "Dimension": features.frames.shape[1],
        "Frames": f"{len(features.frames)} ({features.seconds:.2f} s)",
        "Frame period": f"{features.period} ({features.period / 1e4:g} ms)",
        "Values": f"{features.frames.min():g} to {features.frames.max():g}",
    }


def _model_rows(model: AnyModel) -> Rows:
    rows: Rows = {"Classes": len(model.classes)}
    if model.untrained_classes:
        rows["Untrained"] = " ".join(model.untrained_classes)
    rows |= model.machine.summary()
    if boundaries := model.boundary_machine:
        rows["Boundaries"] = f"learnt, with {len(boundaries.prototypes)} prototypes"
    rows["Priors"] = "no" if model.priors is None else "yes"
    rows["Dimension"] = model.input_dimension
    if model.projection:
        rows["Splicing"] = (
            f"frames {list(model.projection.offsets)}, projected to {model.dimension}"
        )
    front_end = {name.upper(): as_setting(value) for name, value in model.front_end.items()}
    parameter_kind = front_end.pop("TARGETKIND", "unknown")
    period = model.front_end.get("sourcerate")
    return rows | {
        "Scaling": model.normalisation.source,
        "Parameter kind": parameter_kind,
        "Sample rate": f"{1e7 / period:.0f} Hz" if period else "unknown",
        "Frame period": model.frame_period or front_end.get("TARGETRATE", "unknown"),
        "Front end": " ".join(f"{name}={value}" for name, value in front_end.items()) or "unknown",
        "Scoring": _as_flags(model.scoring),
        **_decoding_rows(model),
        "HMMs": f"{len(model.topology.hmms)} ({len(model.topology.physical_of)} logical names)",
        "Columns": " ".join(model.classes),
    }


def _decoding_rows(model: AnyModel) -> Rows:
    rows: Rows = {}
    scorer = model.scorer()
    for kind, title in _NETWORK_TITLES.items():
        chosen = model.chosen_weights.get(kind, ChosenWeights())
        origins = ["derived" if weight is None else "chosen" for weight in astuple(chosen)]
        note = origins[0] if origins[0] == origins[1] else "-p {}, -s {}".format(*origins)
        rows[title] = f"{scorer.word_weights(kind)} ({note})"
    return rows


def _hmm_set_rows(path: str) -> Rows:
    hmm_set = read_mmf([path])
    _, states = from_hmm_set(hmm_set, listed=None)
    return {
        "Parameter kind": hmm_set.kind or "unknown",
        "Dimension": hmm_set.dimension,
        "HMMs": len(hmm_set.hmms),
        "States": len(states),
        "Gaussians": sum(len(state.mixture) for state in states),
    }


def _as_flags(scoring: ScoringOptions) -> str:
    flags = []
    for name, value in vars(scoring).items():
        if name not in scoring.unused():
            shown = "e" if value == math.e else as_setting(value)
            flags.append(f"--{name.replace('_', '-')} {shown}")
    return " ".join(flags)
