"""Name each phone of a pronunciation by its neighbours, ``l-p+r``, as HVite does."""

from collections.abc import Collection, Iterable
from enum import Enum
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.labels import strip_context
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.hmm.garbage import GARBAGE
from svmhtk.hmm.topology import Topology

NO_CONTEXT = ""  # at the edge of a network, and between words unless contexts cross them

CONTEXT_KEYS = ("FORCECXTEXP", "ALLOWCXTEXP", "ALLOWXWRDEXP", "CFWORDBOUNDARY")  # HVite's
CROSS_WORD_KEYS = {"FORCECXTEXP": True, "ALLOWXWRDEXP": True}


class ContextExpansion(Enum):
    """How far a phone looks for its neighbours."""

    NONE = "none"
    WORD_INTERNAL = "word-internal"
    CROSS_WORD = "cross-word"


class PhoneInWord(NamedTuple):
    """A phone between its contexts. One that is None comes from the neighbouring word."""

    left: str | None
    phone: str
    right: str | None


Phones = tuple[PhoneInWord, ...]


class Spelling(NamedTuple):
    """A pronunciation, cut where the words around it begin and cease to matter.

    The previous word decides the models of the head, and the next word those of the tail, which
    has at least the last phone. If both decide one model, as in a word of one phone, then all
    the phones are in the tail.
    """

    head: Phones
    middle: Phones
    tail: Phones
    # What the word shows to its neighbours. None for a word that they look through, such as sp.
    first_context: str | None
    last_context: str | None
    tail_follows_previous_word: bool  # whether the tail's models depend on that too


class ListedContexts:
    """What the names in an HMM list show about the contexts that its models depend on."""

    def __init__(self, names: Collection[str]) -> None:
        self.lefts = {name.partition("-")[0] for name in names if "-" in name}
        self.rights = {name.rpartition("+")[2] for name in names if "+" in name}
        self.contexts = self.lefts | self.rights
        self.dependent = {strip_context(name) for name in names if "-" in name or "+" in name}


class PhoneContexts:
    """Spells pronunciations as the physical HMMs of one list.

    A phone that is never a context, such as sp, is looked through. With word-internal contexts
    it is a word boundary instead, unless ``free_phones_are_boundaries`` is false. The garbage
    model shows its neighbours what they find beyond an utterance's ends.
    """

    def __init__(
        self,
        topology: Topology,
        expansion: ContextExpansion = ContextExpansion.NONE,
        *,
        listed: ListedContexts | None = None,
        free_phones_are_boundaries: bool = True,
        silence: str | None = None,
    ) -> None:
        self._silence = silence
        self.topology = topology
        self.expansion = expansion
        self.free_phones_are_boundaries = free_phones_are_boundaries
        self._listed = listed or ListedContexts(
            () if expansion is ContextExpansion.NONE else topology.physical_of
        )
        self._spellings: dict[tuple[str, ...], Spelling] = {}

    @property
    def cross_words(self) -> bool:
        """Whether a word's models depend on the words around it."""
        return self.expansion is ContextExpansion.CROSS_WORD

    def edge_context(self, silence: str | None) -> str:
        """Return the context beyond an utterance's ends, where the phone ``silence`` may be."""
        if self.cross_words and silence in self._listed.contexts:
            return silence
        return NO_CONTEXT

    def spelling(self, pronunciation: Pronunciation) -> Spelling:
        """Return a pronunciation's phones with all that the word itself says of their contexts."""
        phones = pronunciation.phones
        if phones not in self._spellings:
            self._spellings[phones] = self._spell(phones)
        return self._spellings[phones]

    def word_models(
        self, pronunciation: Pronunciation, *, left: str = NO_CONTEXT, right: str = NO_CONTEXT
    ) -> tuple[str, ...]:
        """Return the physical HMMs of a whole pronunciation, between two contexts."""
        spelling = self.spelling(pronunciation)
        phones = spelling.head + spelling.middle + spelling.tail
        return self.models(phones, pronunciation, left=left, right=right)

    def models(
        self,
        phones: Phones,
        owner: Pronunciation,
        *,
        left: str = NO_CONTEXT,
        right: str = NO_CONTEXT,
    ) -> tuple[str, ...]:
        """Return the physical HMMs of some phones. ``owner`` is blamed for one that is missing."""
        physical_of = self.topology.physical_of
        models = []
        for phone in phones:
            name = self._logical_name(phone, left, right)
            physical = physical_of.get(name) or physical_of.get(phone.phone)
            if physical is None:
                found = f"{name!r} in {owner.word!r}"
                if self.expansion is ContextExpansion.WORD_INTERNAL and name != phone.phone:
                    found += " (cross-word contexts need ALLOWXWRDEXP = T)"
                elif (phone.left is None and not left) or (phone.right is None and not right):
                    found += " (at the network's edge, where a word for silence should be)"
                raise mismatch(owner.place, "phones from the HMM list", found)
            models.append(physical)
        return tuple(models)

    def tails(
        self, pronunciation: Pronunciation, *, left: str, rights: Iterable[str]
    ) -> dict[tuple[str, ...], list[str]]:
        """Group the contexts that may follow a word by the models that they give its tail."""
        tail = self.spelling(pronunciation).tail
        groups: dict[tuple[str, ...], list[str]] = {}
        for right in rights:
            models = self.models(tail, pronunciation, left=left, right=right)
            groups.setdefault(models, []).append(right)
        return groups

    def has_models_for(self, pronunciation: Pronunciation) -> bool:
        """Tell whether the list has a model for each phone of a word that stands alone."""
        spelling, names = self.spelling(pronunciation), self.topology.physical_of
        return all(
            self._logical_name(phone, NO_CONTEXT, NO_CONTEXT) in names or phone.phone in names
            for phone in spelling.head + spelling.middle + spelling.tail
        )

    def _logical_name(self, phone: PhoneInWord, left: str, right: str) -> str:
        before = left if phone.left is None else phone.left
        after = right if phone.right is None else phone.right
        name = phone.phone
        if before:
            name = f"{before}-{name}"
        if after:
            name = f"{name}+{after}"
        return name

    def _spell(self, phones: tuple[str, ...]) -> Spelling:
        shown = [self._context_of(phone) for phone in phones]
        outside = None if self.cross_words else NO_CONTEXT
        *lefts, last_context = _latest_contexts(shown, start=outside)
        first_context, *rights = reversed(_latest_contexts(reversed(shown), start=outside))
        placed = tuple(map(self._placed, lefts, phones, rights))

        head_end = max((n + 1 for n, phone in enumerate(placed) if phone.left is None), default=0)
        last = max(len(placed) - 1, 0)
        tail_start = min((n for n, phone in enumerate(placed) if phone.right is None), default=last)
        if head_end > tail_start:
            head_end = tail_start = 0
        if not self.cross_words:
            first_context = last_context = NO_CONTEXT
        return Spelling(
            head=placed[:head_end],
            middle=placed[head_end:tail_start],
            tail=placed[tail_start:],
            first_context=first_context,
            last_context=last_context,
            tail_follows_previous_word=any(phone.left is None for phone in placed[tail_start:]),
        )

    def _placed(self, left: str | None, phone: str, right: str | None) -> PhoneInWord:
        """Keep only the contexts that the phone's models can depend on."""
        is_dependent = phone in self._listed.dependent
        return PhoneInWord(
            left=left if is_dependent and self._listed.lefts else NO_CONTEXT,
            phone=phone,
            right=right if is_dependent and self._listed.rights else NO_CONTEXT,
        )

    def _context_of(self, phone: str) -> str | None:
        """Return what a phone shows to its neighbours, or None if they look through it."""
        if phone == GARBAGE:
            return self.edge_context(self._silence)
        context = strip_context(phone)
        if context in self._listed.contexts:
            return context
        if self.cross_words or not self.free_phones_are_boundaries:
            return None
        return NO_CONTEXT


def _latest_contexts(shown: Iterable[str | None], start: str | None) -> list[str | None]:
    """Return the context that holds before each phone, and then the one after the last."""
    latest = [start]
    for context in shown:
        latest.append(latest[-1] if context is None else context)
    return latest


def choose_contexts(
    dictionary: Dictionary, topology: Topology, config: Config, *, silence: str | None = None
) -> PhoneContexts:
    """Expand as HVite would, given its keys FORCECXTEXP, ALLOWCXTEXP and ALLOWXWRDEXP.

    A caller that puts in pauses of its own names their phone as ``silence``. If that phone is a
    context in the list then the models are cross-word ones, and the config need not say so.
    """
    names = topology.physical_of
    listed = ListedContexts(names)
    forced, may_cross = flag(config, "FORCECXTEXP"), flag(config, "ALLOWXWRDEXP")
    if silence in listed.contexts and not lookup(config, "ALLOWXWRDEXP"):
        forced = may_cross = True

    if not listed.contexts or not flag(config, "ALLOWCXTEXP", default=True):
        return PhoneContexts(topology)
    if not forced and all(phone in names for phone in dictionary.phones()):
        return PhoneContexts(topology)
    internal = PhoneContexts(
        topology,
        ContextExpansion.WORD_INTERNAL,
        listed=listed,
        free_phones_are_boundaries=flag(config, "CFWORDBOUNDARY", default=True),
    )
    if may_cross and (forced or not all(map(internal.has_models_for, dictionary.pronunciations()))):
        return PhoneContexts(topology, ContextExpansion.CROSS_WORD, listed=listed, silence=silence)
    return internal
