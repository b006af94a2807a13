"""The words that a dictionary and a language model have in common."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from svmhtk.decoding.ngram_tables import NOT_IN_MODEL
from svmhtk.errors import listing, mismatch
from svmhtk.formats.arpa import BackOffModel
from svmhtk.formats.dictionary import NUMBERED_VARIANT, Dictionary, Pronunciation
from svmhtk.formats.text import unescape

_UNKNOWN_WORDS = {"<unk>", "<UNK>", "!!UNK"}  # the last is HLM's


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """What can be recognised, and what cannot. Numbers are those of the language model's words."""

    numbers: dict[Pronunciation, int]
    sentence_start: int
    sentence_end: int
    without_pronunciation: list[str]
    without_probability: list[str]


def without_final_pause(pronunciation: Pronunciation, pauses: Collection[str]) -> Pronunciation:
    """Drop the sp or sil with which dictionaries for HVite end their words."""
    phones = pronunciation.phones
    if len(phones) > 1 and phones[-1] in pauses:
        return replace(pronunciation, phones=phones[:-1])
    return pronunciation


def common_vocabulary(
    dictionary: Dictionary, model: BackOffModel, pauses: Collection[str]
) -> Vocabulary:
    """Match the words by their spelling. The search adds the phones ``pauses`` by itself."""
    number_of = {word: number for number, word in enumerate(model.vocabulary)}
    start, end = model.sentence_marks()
    numbers: dict[Pronunciation, int] = {}
    matched, without_pronunciation = {start, end}, []
    for written, number in number_of.items():
        word = written
        if word not in dictionary.words and unescape(word) not in number_of:
            word = unescape(word)  # HLM writes HTK's backslashes, and other programs do not
        if word in matched:
            continue
        if word in dictionary.words:
            matched.add(word)
            numbers |= dict.fromkeys(_distinct(dictionary.words[word], pauses), number)
        elif word not in _UNKNOWN_WORDS:
            without_pronunciation.append(written)
    if not numbers:
        found = f"none among {listing(without_pronunciation)}"
        if any(word.swapcase() in dictionary.words for word in without_pronunciation):
            found += " (capitals count)"
        raise mismatch(model.path, f"words from {dictionary.path}", found)

    without_probability = [
        word
        for word, variants in dictionary.words.items()
        if word not in matched
        and not NUMBERED_VARIANT.fullmatch(word)
        and any(set(entry.phones) - set(pauses) for entry in variants)
    ]
    return Vocabulary(
        numbers=numbers,
        sentence_start=number_of.get(start, NOT_IN_MODEL),
        sentence_end=number_of.get(end, NOT_IN_MODEL),
        without_pronunciation=without_pronunciation,
        without_probability=without_probability,
    )


def _distinct(variants: list[Pronunciation], pauses: Collection[str]) -> list[Pronunciation]:
    """Of the variants that differ only in their final pause, keep the likeliest."""
    best: dict[tuple[str, ...], Pronunciation] = {}
    for variant in variants:
        plain = without_final_pause(variant, pauses)
        if plain.phones not in best or plain.probability > best[plain.phones].probability:
            best[plain.phones] = plain
    return list(best.values())
