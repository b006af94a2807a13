"""Optional silence between words, and the phone that a dictionary has for it."""

from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.hmm.topology import SHORT_PAUSE, Topology

PAUSE = "optional silence"  # a word of our own, which no dictionary is likely to have
_USUAL_NAMES = ("sil", "silence", "pau", "<sil>", "<p:>")


def with_pause(dictionary: Dictionary, silence: str) -> Dictionary:
    """Return the dictionary with the hidden word ``PAUSE``, pronounced as the phone ``silence``."""
    pause = Pronunciation(
        word=PAUSE, output="", probability=1.0, phones=(silence,), place=dictionary.path
    )
    return Dictionary(dictionary.path, {**dictionary.words, PAUSE: [pause]})


def spoken_variants(dictionary: Dictionary, word: str, silence: str | None) -> list[Pronunciation]:
    """Return a word's pronunciations that are more than silence."""
    return [entry for entry in dictionary.words[word] if set(entry.phones) - {silence, SHORT_PAUSE}]


def listed_silence(dictionary: Dictionary, topology: Topology) -> str | None:
    """Return the HMM for silence, which the dictionary need not mention, or None."""
    plain = {name for name in topology.physical_of if "+" not in name and "-" not in name}
    silence = find_silence(dictionary, candidates=plain - {SHORT_PAUSE})
    return silence if silence in plain else None


def find_silence(dictionary: Dictionary, candidates: set[str] | None = None) -> str:
    """Return the phone for silence, from among ``candidates`` or else all the dictionary's phones.

    That is a phone with a usual name, or else the one phone of a hidden word, or else ``sil``.
    """
    if candidates is None:
        candidates = dictionary.phones()
    for name in _USUAL_NAMES:
        for phone in sorted(candidates):
            if phone.lower() == name:
                return phone
    for entry in dictionary.pronunciations():
        if not entry.output and len(entry.phones) == 1 and entry.phones[0] in candidates:
            return entry.phones[0]
    return _USUAL_NAMES[0]
