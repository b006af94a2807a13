"""Expand a dictionary's phones into word-internal triphones, ``l-p+r``, as HVite does."""

from collections.abc import Collection
from dataclasses import replace

from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.labels import strip_context
from svmhtk.frontend.config_keys import flag, lookup


def expand_contexts(dictionary: Dictionary, names: Collection[str], config: Config) -> Dictionary:
    """``names`` is the HMM list. If it has every phone, nothing is expanded unless forced."""
    forced = flag(config, "FORCECXTEXP")
    variants = dictionary.words.values()
    closed = all(phone in names for entries in variants for e in entries for phone in e.phones)
    lefts = {name.partition("-")[0] for name in names if "-" in name}
    rights = {name.rpartition("+")[2] for name in names if "+" in name}
    contexts = lefts | rights
    if not (contexts and flag(config, "ALLOWCXTEXP", default=True)) or (closed and not forced):
        return dictionary
    if forced and flag(config, "ALLOWXWRDEXP") and (setting := lookup(config, "ALLOWXWRDEXP")):
        message = "with FORCECXTEXP asks for cross-word contexts, which are not supported"
        raise SvmhtkError(f"{setting.place}: {setting} {message}")
    dependent = {strip_context(name) for name in names if strip_context(name) != name}

    def in_context(phones: tuple[str, ...], at: int) -> str:
        """A phone that is never a context, such as sp, is skipped over."""
        phone = phones[at]
        left = [f"{other}-" for other in phones[:at] if lefts and other in contexts][-1:]
        right = [f"+{other}" for other in phones[at + 1 :] if rights and other in contexts][:1]
        name = "".join([*left, phone, *right])
        return phone if phone not in dependent or (name not in names and phone in names) else name

    words = {
        word: [
            replace(e, phones=tuple(in_context(e.phones, at) for at in range(len(e.phones))))
            for e in entries
        ]
        for word, entries in dictionary.words.items()
    }
    return Dictionary(dictionary.path, words)
