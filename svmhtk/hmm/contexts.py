"""Expand a dictionary's phones into word-internal triphones, ``l-p+r``, as HVite does."""

from collections.abc import Collection
from dataclasses import replace

from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.labels import strip_context
from svmhtk.frontend.config_keys import flag, lookup


def expand_contexts(
    dictionary: Dictionary, hmm_names: Collection[str], config: Config
) -> Dictionary:
    """Return the dictionary with each phone named as the HMM list names it in its context.

    If the list has every phone as it stands, nothing is expanded unless FORCECXTEXP is set.
    """
    forced = flag(config, "FORCECXTEXP")
    namer = _ContextNamer(hmm_names)
    if not namer.contexts or not flag(config, "ALLOWCXTEXP", default=True):
        return dictionary
    if not forced and all(phone in hmm_names for phone in dictionary.phones()):
        return dictionary
    cross_word = lookup(config, "ALLOWXWRDEXP")
    if forced and cross_word and cross_word.as_bool():
        message = "with FORCECXTEXP asks for cross-word contexts, which are not supported"
        raise SvmhtkError(f"{cross_word.place}: {cross_word} {message}")
    words = {
        word: [namer.expanded(entry) for entry in variants]
        for word, variants in dictionary.words.items()
    }
    return Dictionary(dictionary.path, words)


class _ContextNamer:
    """What the names in an HMM list show about the contexts that its models depend on."""

    def __init__(self, hmm_names: Collection[str]) -> None:
        self.hmm_names = hmm_names
        self.lefts = {name.partition("-")[0] for name in hmm_names if "-" in name}
        self.rights = {name.rpartition("+")[2] for name in hmm_names if "+" in name}
        self.contexts = self.lefts | self.rights
        self.dependent = {strip_context(name) for name in hmm_names if strip_context(name) != name}

    def expanded(self, entry: Pronunciation) -> Pronunciation:
        names = (self._name_at(entry.phones, position) for position in range(len(entry.phones)))
        return replace(entry, phones=tuple(names))

    def _name_at(self, phones: tuple[str, ...], position: int) -> str:
        """Name one phone. A neighbour that is never a context, such as sp, is skipped over."""
        phone = phones[position]
        if phone not in self.dependent:
            return phone
        before = [other for other in phones[:position] if other in self.contexts]
        after = [other for other in phones[position + 1 :] if other in self.contexts]
        name = phone
        if before and self.lefts:
            name = f"{before[-1]}-{name}"
        if after and self.rights:
            name = f"{name}+{after[0]}"
        if name not in self.hmm_names and phone in self.hmm_names:
            return phone
        return name
