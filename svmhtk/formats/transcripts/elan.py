"""ELAN's .eaf files, which pympi-ling parses."""

import os
import re
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any
from urllib.parse import unquote
from xml.parsers import expat

from svmhtk.errors import mismatch
from svmhtk.formats.transcripts.cues import Cue, Media, SourceTier, require_times
from svmhtk.formats.transcripts.tier_names import names_notes, names_utterances, words_in
from svmhtk.limits import require_within_limit

_EXPECTED = "an annotation document of ELAN"
_SCHEMA_KEY = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_WORDS_FOR_IDS = {"ref", "id", "segnum"}

_Span = tuple[float, float]


def read_elan_tiers(path: str, media: Media) -> list[SourceTier]:
    """Return the tiers that have text. One of speech takes its participant's name if it can."""
    document = _Document(path, media)
    speech = document.speech_tiers()
    participants = Counter(map(document.participant, speech))
    tiers = []
    for name, cues in document.cues.items():
        participant = document.participant(name)
        speaker = participant if participant and participants[participant] == 1 else name
        if cues:
            tiers.append(SourceTier(name, cues, speaker, is_speech=name in speech))
    if not tiers:
        raise mismatch(path, "a tier with text", "none")
    return tiers


class _Document:
    """The tiers, parents before their children, with times in seconds for every annotation."""

    def __init__(self, path: str, media: Media) -> None:
        self._path, self._media = path, media
        self._eaf = _parsed(path)
        require_within_limit(len(self._eaf.tiers), "tiers", path)
        self._origin = self._time_origin()
        self._attributes = {name: tier[2] for name, tier in self._eaf.tiers.items()}
        self._children: dict[str | None, list[str]] = defaultdict(list)
        for name, attributes in self._attributes.items():
            self._children[attributes.get("PARENT_REF") or None].append(name)
        self._spans: dict[str, _Span] = {}  # by the annotation's ID
        self.cues: dict[str, list[Cue]] = {}
        names = list(self._children[None])
        for name in names:
            self.cues[name] = self._aligned_cues(name) + self._symbolic_cues(name)
            names += self._children[name]
        if orphans := [name for name in self._attributes if name not in self.cues]:
            raise mismatch(f"{path}: tier {orphans[0]!r}", "a parent tier with times", "none")

    def participant(self, name: str) -> str:
        """Return who speaks in a tier, or an empty string."""
        return str(self._attributes[name].get("PARTICIPANT", "")).strip()

    def speech_tiers(self) -> set[str]:
        """Name the top tiers, or the transcriptions under those that only give the segments."""
        speech, names = set(), list(self._children[None])
        for name in names:
            is_notes = self._holds_notes(name)
            children = self._transcriptions_under(name, need_own_times=is_notes)
            if not self.cues[name] or is_notes or self._holds_ids(name, bool(children)):
                names += children
            else:
                speech.add(name)
        return speech

    def _transcriptions_under(self, parent: str, *, need_own_times: bool) -> list[str]:
        """Return each participant's likeliest child tier."""
        children = [
            name
            for name in self._children[parent]
            if (self.cues[name] or self._children[name])
            and not (self._holds_notes(name) or self._is_named_for_ids(name))
            and (self._eaf.tiers[name][0] or not need_own_times)
        ]
        best: dict[str, str] = {}
        for name in sorted(children, key=lambda name: not names_utterances(name)):
            best.setdefault(self.participant(name) or self.participant(parent), name)
        return list(best.values())

    def _holds_notes(self, name: str) -> bool:
        kind = self._attributes[name].get("LINGUISTIC_TYPE_REF", "")
        is_dependent = bool(self._attributes[name].get("PARENT_REF"))
        return names_notes(name) or (
            is_dependent and names_notes(kind) and not names_utterances(name)
        )

    def _is_named_for_ids(self, name: str) -> bool:
        return not _WORDS_FOR_IDS.isdisjoint(words_in(name))

    def _holds_ids(self, name: str, has_transcription: bool) -> bool:
        """Labels such as story.012 are IDs, unless nothing else could be the speech."""
        texts = [cue.text for cue in self.cues[name]]
        are_ids = len(set(texts)) == 1 < len(texts) or all(
            len(text.split()) == 1 and re.search(r"\d", text) for text in texts
        )
        return self._is_named_for_ids(name) if not has_transcription and are_ids else are_ids

    def _aligned_cues(self, name: str) -> list[Cue]:
        """An annotation with an unaligned time slot reaches to the nearest aligned one."""
        annotations = self._eaf.tiers[name][0]
        place = f"{self._path}: tier {name!r}"
        times = [self._time(slot, place) for slots in annotations.values() for slot in slots[:2]]
        latest = max([self._media.seconds, *filter(None, times)])
        starts = _filled(times, self._origin)[::2]
        ends = _filled(times[::-1], latest)[::-1][1::2]
        cues = []
        for (key, (*_, text, _)), start, end in zip(annotations.items(), starts, ends, strict=True):
            require_times(start, end, place)
            self._spans[key] = start, end
            cues.append(Cue(text.strip(), None, start, end))
        return [cue for cue in cues if cue.text]

    def _symbolic_cues(self, name: str) -> list[Cue]:
        """These take their parents' times. A subdivision's parts are joined again."""
        texts: dict[str, list[str]] = defaultdict(list)
        for key, (parent, text, *_) in self._eaf.tiers[name][1].items():
            if parent not in self._spans:
                place = f"{self._path}: tier {name!r}"
                raise mismatch(place, "an annotation of its parent tier", repr(parent))
            self._spans[key] = self._spans[parent]
            if text.strip():
                texts[parent].append(text.strip())
        return [Cue(" ".join(parts), None, *self._spans[key]) for key, parts in texts.items()]

    def _time(self, slot: str, place: str) -> float | None:
        if slot not in self._eaf.timeslots:
            raise mismatch(place, "a time slot of the TIME_ORDER", repr(slot))
        if (milliseconds := self._eaf.timeslots[slot]) is None:
            return None
        return round(self._origin + _seconds(str(milliseconds), place), 3)

    def _time_origin(self) -> float:
        """Return the time in the recording at which ELAN's own time starts."""
        own_name = os.path.basename(self._media.path)

        def likeness(descriptor: dict[str, str]) -> tuple[bool, bool, bool]:
            name = unquote(descriptor.get("MEDIA_URL", "")).rpartition("/")[2]
            is_same_stem = os.path.splitext(name)[0] == os.path.splitext(own_name)[0]
            return name == own_name, is_same_stem, "audio" in descriptor.get("MIME_TYPE", "")

        descriptor: dict[str, str] = max(self._eaf.media_descriptors, key=likeness, default={})
        return _seconds(descriptor.get("TIME_ORIGIN", "0"), f"{self._path}: TIME_ORIGIN")


def _seconds(milliseconds: str, place: str) -> float:
    if not re.fullmatch(r"-?[0-9]{1,12}", milliseconds):
        raise mismatch(place, "a time in milliseconds", repr(milliseconds[:60]))
    return int(milliseconds) / 1000


def _filled(times: list[float | None], first: float) -> list[float]:
    """Replace each None by the time before it."""
    filled = accumulate(times, lambda last, time: last if time is None else time, initial=first)
    return list(filled)[1:]


def _parsed(path: str) -> Any:
    from pympi.Elan import Eaf, parse_eaf

    _require_plain_xml(path)
    eaf = Eaf()
    eaf.remove_tier("default")
    eaf.adocument[_SCHEMA_KEY] = ""  # pympi deletes this, though a file need not have it
    try:
        parse_eaf(path, eaf, suppress_version_warning=True)
    except KeyError as error:
        raise mismatch(path, _EXPECTED, f"an element without its {error.args[0]}") from None
    except (IndexError, ValueError):
        raise mismatch(path, _EXPECTED, "an annotation with no value, or a bad number") from None
    return eaf


def _require_plain_xml(path: str) -> None:
    """ELAN writes no document type, and one could declare entities that fill the memory."""

    def refuse(*_: object) -> None:
        raise mismatch(path, _EXPECTED, "a DOCTYPE, which could declare entities")

    parser = expat.ParserCreate(namespace_separator="}")
    parser.StartDoctypeDeclHandler = refuse
    try:
        with open(path, "rb") as file:
            parser.Parse(file.read(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for an encoding
        raise mismatch(path, _EXPECTED, f"faulty XML ({error})") from None
