"""The names of a model's phones, by which a dictionary's ambiguous lines are read."""

from collections.abc import Collection, Iterator
from functools import cached_property

from svmhtk.formats.labels import strip_context
from svmhtk.recognition.system import System


class ModelPhones(Collection[str]):
    """The phones without their contexts. Few dictionaries need them, so they are found on demand.

    A list of triphones has tens of thousands of names.
    """

    def __init__(self, system: System) -> None:
        self._listed = system.source.topology.physical_of

    @cached_property
    def _phones(self) -> set[str]:
        return set(map(strip_context, self._listed))

    def __contains__(self, phone: object) -> bool:
        return phone in self._phones

    def __iter__(self) -> Iterator[str]:
        return iter(self._phones)

    def __len__(self) -> int:
        return len(self._phones)
