"""A new kind of machine is one class and one registration."""

from dataclasses import dataclass, replace

import numpy as np
from oracles import FORMAT_1, read_htk

from svmhtk.acoustic.machines.per_class import PerClassMachine
from svmhtk.acoustic.machines.registry import MACHINE_KINDS
from svmhtk.acoustic.storage import load_model, save_model


@dataclass(frozen=True, kw_only=True)
class ColouredMachine(PerClassMachine):
    type = "coloured"

    colour: str

    def _own_summary(self):
        return {"Colour": self.colour}

    def _own_description(self):
        return {"colour": self.colour}

    @classmethod
    def _own_fields(cls, description):
        return {"colour": description["colour"]}


def test_a_new_kind_is_stored_summarised_and_scored(svmhtk, refused, monkeypatch):
    original = FORMAT_1 / "one-vs-rest/model.svmhtk"
    model = load_model(str(original))
    machine = ColouredMachine(colour="green", **vars(model.machine))
    save_model(replace(model, machine=machine), "model")
    refused(["info", "model"], "coloured")

    monkeypatch.setitem(MACHINE_KINDS, ColouredMachine.type, ColouredMachine)
    assert "5 coloured Colour: green" in " ".join(svmhtk("info", "model").out.split())
    svmhtk("score", "model", FORMAT_1 / "task/test.fea", "-l", "new")
    svmhtk("score", original, FORMAT_1 / "task/test.fea", "-l", "old")
    assert np.array_equal(read_htk("new/test.sco"), read_htk("old/test.sco"))
