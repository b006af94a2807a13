"""Compare decode -a -m with HVite on the models that two public aligners ship, and try align.

PROSODYLAB and PRAATALIGN are checkouts of github.com/prosodylab/Prosodylab-Aligner and of
github.com/dopefishh/praatalign. HCopy and HVite must be on PATH. The speech is 20 recordings of
libri5's dev set. praatalign's words are phones, so its transcripts are the nearest to the English.
"""

import re
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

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

import svmhtk

RECORDINGS = 20
SAMPA = dict(
    pair.split("=")
    for pair in """AA=a AE=E AH=@ AO=o AW=aU AY=aI B=b CH=S D=d DH=D EH=E ER=@ EY=eI F=f G=g HH=h
    IH=i IY=i JH=S K=k L=l M=m N=n NG=N OW=@U OY=OI P=p R=r S=s SH=S T=t TH=T UH=u UW=u V=B W=w
    Y=j Z=z ZH=S""".split()  # noqa: SIM905
)


@dataclass(frozen=True, kw_only=True)
class System:
    """An aligner's files, and what is said in each recording in its dictionary's words."""

    mmfs: list[Path]
    hmmlist: Path
    dictionary: Path
    coding: Path
    decoding: Path
    container: str  # of the audio, as soundfile names it
    transcripts: dict[Utterance, list[str]]


def prosodylab(checkout: Path, dev: list[Utterance], work: Path) -> System:
    """Unpack its model. It keeps its configs as YAML, and makes its HMM list from the phones."""
    with zipfile.ZipFile(checkout / "eng.zip") as archive:
        archive.extractall(work)
    settings = (work / "eng/config.yaml").read_text()
    for tool in ("HCopy", "HERest"):
        section = re.findall(rf"^{tool}:\s*(\{{.*?\}}|(?: .*?\n)+)", settings, re.M | re.S)[0]
        pairs = re.findall(r"(\w+): '?([\w.]+)", section)
        (work / f"{tool}.conf").write_text("".join(f"{key} = {value}\n" for key, value in pairs))
    names = re.findall(r'~h "(.*)"', (work / "eng/hmmdefs").read_text())
    (work / "hmmlist").write_text("".join(f"{name}\n" for name in names))
    known = first_pronunciations(checkout)
    usable = [utterance for utterance in dev if known.keys() >= set(utterance.text.split())][
        :RECORDINGS
    ]
    return System(
        mmfs=[work / "eng/macros", work / "eng/hmmdefs"],
        hmmlist=work / "hmmlist",
        dictionary=checkout / "eng.dict",
        coding=work / "HCopy.conf",
        decoding=work / "HERest.conf",
        container="WAV",
        transcripts={utterance: utterance.text.split() for utterance in usable},
    )


def first_pronunciations(checkout: Path) -> dict[str, list[str]]:
    """Return Prosodylab's dictionary."""
    lines = map(str.split, reversed((checkout / "eng.dict").read_text().splitlines()))
    return {word: phones for word, *phones in lines}


def praatalign(folder: Path, english: System) -> System:
    """Take one of its languages. Phones that its dictionary lacks are left out."""
    phones_of = first_pronunciations(english.dictionary.parent)
    known = {line.split()[0] for line in (folder / "DICT").read_text().splitlines()}
    transcripts = {}
    for utterance, words in english.transcripts.items():
        sounds = [SAMPA[phone.rstrip("012")] for word in words for phone in phones_of[word]]
        transcripts[utterance] = ["<", *filter(known.__contains__, sounds), ">"]
    return System(
        mmfs=[folder / "MMF"],
        hmmlist=folder / "MONOPHONES",
        dictionary=folder / "DICT",
        coding=folder / "PRECONFIGNIST",
        decoding=folder / "HVITECONF",
        container="NIST",
        transcripts=transcripts,
    )


def compare(system: System, work: Path) -> list[object]:
    """Code and align with both tool sets, and then with align."""
    for utterance, words in system.transcripts.items():
        write_pair(
            work / "corpus" / f"{utterance.path.stem}.wav", utterance.samples(), " ".join(words)
        )
        audio = work / f"{utterance.path.stem}.audio"
        soundfile.write(audio, utterance.samples(), RATE, "PCM_16", format=system.container)
        subprocess.run(["HCopy", "-C", system.coding, audio, audio.with_suffix(".htk")], check=True)
        run_svmhtk("features", "-C", system.coding, audio, audio.with_suffix(".ours"))
    said = {
        f"*/{utterance.path.stem}.lab": words for utterance, words in system.transcripts.items()
    }
    svmhtk.write_mlf(work / "words.mlf", said)

    hmms = [part for mmf in system.mmfs for part in ("-H", mmf)]
    flags = ["-a", "-m", "-C", system.decoding, *hmms, "-I", work / "words.mlf", "-l", "*"]
    files = [system.dictionary, system.hmmlist]
    theirs = ["HVite", *flags, "-i", work / "theirs.mlf", *files, *sorted(work.glob("*.htk"))]
    subprocess.run(list(map(str, theirs)), check=True)
    run_svmhtk("decode", *flags, "-i", work / "ours.mlf", *files, *sorted(work.glob("*.ours")))
    wanted, found = (svmhtk.read_mlf(work / f"{name}.mlf") for name in ("theirs", "ours"))
    same = sum(len(set(wanted[name]) & set(found[name])) for name in wanted)

    options = [*hmms, "--hmmlist", system.hmmlist, "-C", system.coding, "--dict", system.dictionary]
    if "SOURCERATE" not in Path(system.coding).read_text():
        options += ["--sample-rate", "16000"]
    run_svmhtk("align", work / "corpus", work / "out", *options, may_fail=True)
    grids = len(list(work.glob("out/*.TextGrid")))
    return [len(wanted), f"{same} of {sum(map(len, wanted.values()))}", grids]


def main() -> None:
    names = ("PROSODYLAB", "PRAATALIGN", "LIBRI5", "WORK")
    first, second, libri5, work = folder_arguments(__doc__, *names)
    english = prosodylab(first, utterances_of(libri5), work / "prosodylab")
    rows = [["Prosodylab", *compare(english, work / "prosodylab")]]
    for language in ("spanish", "dutch"):
        system = praatalign(second / f"par.{language}", english)
        rows.append([f"praatalign, {language.title()}", *compare(system, work / language)])
    heading: list[object] = ["Model", "Recordings", "HVite's labels and times", "TextGrids"]
    print_table(heading, *rows)


if __name__ == "__main__":
    main()
