"""Bring a model file of format 1 or 2 up to the present format."""

from typing import Any

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.hmm.topology import HmmShape, Topology
from svmhtk.storage.store import Arrays

_TIED_DEFAULTS = {"penalty": -27.0, "grammar_scale": 13.0}  # which were chosen with a trigram


def migrated(description: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Return the description and the arrays of format 3."""
    defaults: dict[str, Any] = {
        "class_labels": range(1, len(description["classes"]) + 1),
        "frame_period": None,
        "first_index": 1,
        "feature_names": (),
        "context_keys": {},
    }
    if "hmms" in description:  # format 1 kept them as JSON
        hmms = {
            name: HmmShape(tuple(hmm["columns"]), np.array(hmm["transitions"], np.float64))
            for name, hmm in description["hmms"].items()
        }
        arrays = arrays | Topology(hmms, description["hmm_list"]).to_compact_arrays()
    is_tied = description["machine"]["type"] == LowRankMachine.type
    scoring = dict(description["scoring"])
    if is_tied or scoring.get("prior_weight"):  # which was chosen for priors that had no limit
        scoring["prior_limit"] = 0.0
    decoding = _by_network(description["decoding"], is_tied=is_tied)
    return defaults | description | {"scoring": scoring, "decoding": decoding}, arrays


def _by_network(pair: dict[str, float], *, is_tied: bool) -> dict[str, Any]:
    """Tell from the one pair of weights what was chosen, and for which kinds of network.

    The defaults were -p 0 and -s 1, and only a network with scores could move the scale.
    """
    chosen = {"penalty": pair["penalty"] or None, "grammar_scale": pair["grammar_scale"]}
    if is_tied and pair == _TIED_DEFAULTS:
        return {"ngram": chosen, "loop": {}}
    if is_tied and pair["grammar_scale"] != _TIED_DEFAULTS["grammar_scale"]:
        return dict.fromkeys(["ngram", "weighted"], chosen)
    if pair["grammar_scale"] != 1:
        return dict.fromkeys(["ngram", "weighted", "loop"], chosen)
    return dict.fromkeys(["weighted", "loop"], chosen) if pair["penalty"] else {}
