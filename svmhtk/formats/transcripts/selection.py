"""Choose tiers and speakers by their names."""

import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from svmhtk.errors import SvmhtkError, listing, mismatch
from svmhtk.formats.transcripts.cues import SourceTier, not_a_transcript


def is_chosen(name: str | None, patterns: Sequence[str]) -> bool:
    """Tell whether a name is one of the patterns, or matches one as it would in a shell."""
    if name is None:
        return False
    name = unicodedata.normalize("NFC", name)
    composed = (unicodedata.normalize("NFC", pattern) for pattern in patterns)
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in composed)


def none_chosen(place: str, patterns: Sequence[str], names: Iterable[str | None]) -> SvmhtkError:
    """Build the complaint that a recording has none of the tiers that were asked for."""
    found = listing([repr(name) for name in dict.fromkeys(names) if name is not None], most=20)
    wanted = " or ".join(map(repr, patterns))
    return mismatch(place, f"a tier or speaker named {wanted}", found or "no names")


def chosen_tiers(tiers: list[SourceTier], patterns: Sequence[str], path: str) -> list[SourceTier]:
    """Return the tiers that match, or by default those of speech."""
    if patterns:
        if chosen := [tier for tier in tiers if _matches(tier, patterns)]:
            return chosen
        speakers = [tier.speaker for tier in tiers if tier.is_speech]
        raise none_chosen(path, patterns, [*(tier.name for tier in tiers), *speakers])
    if not tiers or any(tier.is_speech for tier in tiers):
        return [tier for tier in tiers if tier.is_speech]
    expected = "a tier of utterances for each speaker"
    if any(tier.is_alignment for tier in tiers):
        raise not_a_transcript(path, expected, "an alignment")
    names = listing([repr(tier.name) for tier in tiers])
    raise not_a_transcript(
        path, expected, f"only notes or the like, unless chosen by name: {names}"
    )


def _matches(tier: SourceTier, patterns: Sequence[str]) -> bool:
    if tier.is_alignment:  # so that Ana* means her utterances, and not her phones too
        return tier.name in patterns
    return is_chosen(tier.name, patterns) or (tier.is_speech and is_chosen(tier.speaker, patterns))
