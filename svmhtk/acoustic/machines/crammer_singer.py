"""The multi-class SVM of Crammer and Singer (2001)."""

from dataclasses import dataclass
from typing import Any, ClassVar

from svmhtk.acoustic.machines.per_class import PerClassMachine


@dataclass(frozen=True, kw_only=True)
class CrammerSingerMachine(PerClassMachine):
    """One SVM for all the classes, with no bias terms."""

    type: ClassVar[str] = "crammer-singer"

    beta: float  # the margin that it was trained for

    @property
    def trained_beta(self) -> float:
        """The lead that training asked of the right class."""
        return self.beta

    def _own_summary(self) -> dict[str, object]:
        return {"Beta": self.beta}

    def _own_description(self) -> dict[str, Any]:
        return {"beta": self.beta}

    @classmethod
    def _own_fields(cls, description: dict[str, Any]) -> dict[str, Any]:
        return {"beta": description["beta"]}
