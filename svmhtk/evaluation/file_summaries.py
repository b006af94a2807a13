"""Describe a model or an HTK file as rows of a name and a value."""

import re

import numpy as np

from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.formats.audio import has_audio_signature, read_audio
from svmhtk.formats.config import Config
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.model_file import FORMAT_VERSION, is_model_file
from svmhtk.formats.parameters import HEADER_BYTES, parse_header, read_parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm.topology import from_hmm_set

Rows = dict[str, object]


def summarise(entry: Entry, config: Config) -> Rows:
    """Features are described as ``config`` would load them."""
    with open(entry.path, "rb") as file:
        start = file.read(HEADER_BYTES)
    if is_model_file(entry.path) or start.startswith(b"svm_type"):  # load() points to convert
        return _model(AcousticModel.load(entry.path))
    reader = FeatureReader.from_config(config)
    if re.match(rb"(\xef\xbb\xbf)?\s*~[a-zA-Z]", start):
        return _hmm_set(entry.path)
    if reader.settings.targetkind is None and has_audio_signature(start):
        audio = read_audio(entry.path, entry.segment)
        return {
            "Sample rate": f"{1e7 / audio.period:.0f} Hz",
            "Channels": audio.samples.shape[1],
            "Samples": f"{len(audio.samples)} ({len(audio.samples) * audio.period * 1e-7:.2f} s)",
        }
    if reader.settings.targetkind is None:
        features = read_parameters(entry.path, reader.little_endian, entry.segment)
    else:
        features = reader.read(entry)
    header = None if has_audio_signature(start) else parse_header(start, reader.little_endian)
    return {
        "Parameter kind": features.kind,
        "Stored as": header.kind if header and not reader.headerless else "audio",
        "Dimension": features.frames.shape[1],
        "Frames": f"{len(features.frames)} ({features.seconds:.2f} s)",
        "Frame period": f"{features.period} ({features.period / 1e4:g} ms)",
        "Values": f"{features.frames.min():g} to {features.frames.max():g}",
    }


def _model(model: AcousticModel) -> Rows:
    machine, expansion, scoring = model.machine, model.machine.expansion, model.scoring
    slots = len(expansion.vectors) * (machine.classes - isinstance(machine, PairwiseMachine))
    front_end = {name.upper(): _as_setting(value) for name, value in model.front_end.items()}
    used = {name: value for name, value in vars(scoring).items() if name not in scoring.unused()}
    return {
        "Model format": FORMAT_VERSION,
        "Classes": len(model.classes),
        **({"Untrained": " ".join(model.untrained_classes)} if model.untrained_classes else {}),
        "Machines": f"{len(expansion.bias)} {machine.type}",
        **({"Beta": beta} if (beta := getattr(machine, "beta", None)) else {}),
        "Kernel": expansion.kernel,
        "Support vectors": len(expansion.vectors),
        "Non-zero weights": f"{len(expansion.weights)} ({len(expansion.weights) / slots:.0%})",
        "Margins in": "float32" if machine.single_precision else "float64",
        "Platt sigmoids": "no" if machine.sigmoids is None else "yes",
        "Priors": "no" if model.priors is None else "yes",
        "Dimension": model.input_dimension,
        **(
            {"Splicing": f"frames {list(projection.offsets)}, projected to {model.dimension}"}
            if (projection := model.projection)
            else {}
        ),
        "Scaling": model.normalisation.source,
        "Parameter kind": front_end.pop("TARGETKIND", "unknown"),
        "Frame period": model.frame_period or front_end.get("TARGETRATE", "unknown"),
        "Front end": " ".join(f"{name}={value}" for name, value in front_end.items()) or "unknown",
        "Scoring": " ".join(
            f"--{name.replace('_', '-')} {'e' if value == np.e else _as_setting(value)}"
            for name, value in used.items()
        ),
        "Decoding": f"-p {model.penalty:g} -s {model.grammar_scale:g}",
        "HMMs": f"{len(model.topology.hmms)} ({len(model.topology.physical_of)} logical names)",
        "Columns": " ".join(model.classes),
    }


def _hmm_set(path: str) -> Rows:
    hmm_set = read_mmf([path])
    _, states = from_hmm_set(hmm_set, None)
    return {
        "Parameter kind": hmm_set.kind or "unknown",
        "Dimension": hmm_set.dimension,
        "HMMs": len(hmm_set.hmms),
        "States": len(states),
        "Gaussians": sum(len(state.mixture) for state in states),
    }


def _as_setting(value: object) -> str:
    if isinstance(value, bool):
        return "T" if value else "F"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
