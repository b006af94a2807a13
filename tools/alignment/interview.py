"""Align stereo interviews spliced from libri5, with overlaps and with bleed between channels."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from libri5_folders import (
    RATE,
    Utterance,
    folder_arguments,
    print_table,
    run_svmhtk,
    utterances_of,
    write_pair,
)

from svmhtk.formats.textgrid import Interval, Tier, format_textgrid

BLEED = 0.1  # -20 dB
TURNS = 8  # of each speaker
OFF_SECONDS = 0.1
NAMES = ("Left", "Right")
FORMS = {
    "stereo": "Stereo, with a TextGrid",
    "script": "Stereo, with names and no times",
    "mono": "Mono, with a TextGrid",
}


def splice(
    people: list[list[Utterance]], rng: np.random.Generator
) -> tuple[np.ndarray, list[Tier]]:
    """Let two people take turns, most of which start before the other's has ended."""
    channels = np.zeros((TURNS * 70 * RATE, 2), np.float32)
    turns: list[list[Interval]] = [[], []]
    ends = [0, 0]
    for pair in zip(*(own[:TURNS] for own in people), strict=False):
        for side, utterance in enumerate(pair):
            samples = utterance.samples()
            first = max(ends[side] + RATE // 4, ends[1 - side] - int(rng.uniform(-0.5, 4) * RATE))
            ends[side] = first + len(samples)
            channels[first : ends[side], side] = 0.04 * samples / samples.std()
            turns[side].append(Interval(utterance.text, first / RATE, ends[side] / RATE))
    return channels[: max(ends)], list(map(Tier, NAMES, turns))


def write(path: Path, samples: np.ndarray, tiers: list[Tier]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.clip(samples, -1, 1), RATE, "PCM_16")
    lines = format_textgrid(tiers, len(samples) / RATE)
    path.with_suffix(".TextGrid").write_text("\n".join(lines) + "\n")


def write_script(path: Path, samples: np.ndarray, tiers: list[Tier]) -> None:
    turns = sorted((one.start, tier.name, one.text) for tier in tiers for one in tier.intervals)
    write_pair(path, samples, "\n".join(f"{name}: {text}" for _, name, text in turns))


def word_edges(path: Path, tier: str | None = None) -> np.ndarray:
    """Return the start and the end of each word, or NaN for one with no times."""
    words = json.loads(path.read_text())["words"]
    own = [word for word in words if tier in (None, word["speaker"])]
    return np.array([[word["start"], word["end"]] for word in own], float).ravel()


def main() -> None:
    libri5, work = folder_arguments(__doc__, "LIBRI5", "WORK")
    shutil.rmtree(work / "interviews", ignore_errors=True)
    work, rng, by_person = work / "interviews", np.random.default_rng(0), defaultdict(list)
    for utterance in utterances_of(libri5):
        by_person[utterance.speaker.partition("-")[0]].append(utterance)
    people, tiers_of = list(by_person.values()), {}
    for number in range(len(people) // 2):
        channels, tiers = splice(people[2 * number : 2 * number + 2], rng)
        tiers_of[number] = tiers
        write(work / f"stereo/{number}/talk.wav", channels + BLEED * channels[:, ::-1], tiers)
        write(work / f"mono/{number}/talk.wav", channels.mean(axis=1), tiers)
        write_script(
            work / f"script/{number}/talk.wav", channels + BLEED * channels[:, ::-1], tiers
        )
        for side, tier in enumerate(tiers):
            write(work / f"alone/{number}/{tier.name}.wav", channels[:, side], [tier])
    for form in ("alone", *FORMS):
        run_svmhtk("align", work / form, work / f"{form}-out", "--format", "json")

    rows: list[list[object]] = []
    for form, title in FORMS.items():
        is_off, in_overlap = [], []
        for number, tiers in tiers_of.items():
            for tier, other in (tiers, tiers[::-1]):
                truth = word_edges(work / f"alone-out/{number}/{tier.name}.json")
                found = word_edges(work / f"{form}-out/{number}/talk.json", tier.name)
                is_off += list(~(np.abs(found - truth) <= OFF_SECONDS))
                in_overlap += [any(a < time < b for _, a, b in other.intervals) for time in truth]
        off, overlap = np.array(is_off), np.array(in_overlap)
        rows.append(
            [title, overlap.sum(), f"{off[overlap].mean():.1%}", f"{off[~overlap].mean():.1%}"]
        )
    print_table(["Recording", "Boundaries in overlaps", "Over 100 ms off", "Elsewhere"], *rows)


if __name__ == "__main__":
    main()
