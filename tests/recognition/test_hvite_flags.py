"""The less usual inputs of HVite: binary MMFs, files of one HMM, contexts and pruning."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers.mmfs import MACROS, MODELS, as_binary
from helpers.reference_task import NETWORK, UTT0, decode
from oracles import TASK, assert_same_labels

from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.mmf import read_mmf


def test_binary_mmfs(svmhtk, refused, write):
    binary = as_binary((TASK / "hmmdefs").read_text())
    command = decode("-i", "binary.mlf", "-m")
    command[2] = write("binary", binary)
    svmhtk(*command)
    svmhtk(*decode("-i", "text.mlf", "-m"))
    assert_same_labels("binary.mlf", "text.mlf", 1e-4)
    write("binary", binary[:-9])
    refused(command, "binary: byte", "truncated")
    write("binary", binary.replace(b":\x15", b":\x16", 1))
    refused(command, "full covariances are not supported")
    mixtures = [read_mmf([write("x", form(MACROS + MODELS))]).hmms for form in (str, as_binary)]
    weights = [[w for h in m.values() for s in h.states for w, _ in s.mixture] for m in mixtures]
    assert weights[1] == pytest.approx(weights[0])


@pytest.mark.parametrize("extension", ["", "hmm"])
@pytest.mark.posix("names that differ only in case")
def test_a_file_for_each_hmm(svmhtk, refused, write, extension):
    macros, *models = re.split(r"(?=~h)", (TASK / "hmmdefs").read_text())
    for number, model in enumerate(models):
        header, _, body = model.partition("\n")
        name = header.split()[1].strip('"') + (extension and f".{extension}")
        path = write(f"hmms/{name}", body if number % 2 else model)
    extension_option = ["-x", extension] if extension else []
    command = decode("-i", "files.mlf", "-d", "hmms", *extension_option)
    command[2] = write("macros", macros)
    svmhtk(*command)
    svmhtk(*decode("-i", "one.mlf"))
    assert Path("files.mlf").read_text() == Path("one.mlf").read_text()
    Path(path).unlink()
    refused(command, name.split(".")[0])


def test_contexts(svmhtk, refused, write):
    triphones = decode("-i", "out.mlf", hmms=TASK / "trilist")
    cross = write("cross", "FORCECXTEXP = T\nALLOWXWRDEXP = T\n")
    refused([*triphones, "-C", cross], "phones from the HMM list", "'n-o+T' in 'UNO'")
    lines = (TASK / "trilist").read_text().splitlines()
    needed = next(line for line in lines if line.startswith("u-n+o"))
    write("fewer", "\n".join(line for line in lines if line != needed))
    refused(decode("-i", "out.mlf", hmms="fewer"), "n+o' in 'UNO'")


@pytest.mark.parametrize(("flag", "loose", "tight"), [("-u", 500, 2), ("-v", 500, 0.001)])
def test_pruning(svmhtk, flag, loose, tight):
    svmhtk(*decode("-i", "plain.mlf"))
    for value in (0, loose):
        svmhtk(*decode("-i", "out.mlf", flag, value))
        assert Path("out.mlf").read_text() == Path("plain.mlf").read_text()
    pruned = svmhtk(*decode("-i", "out.mlf", "-t", 0.001, flag, tight), status=1)
    assert "pruned by the beam of 0.001 or the" in pruned.err


def test_a_lattice_needs_several_tokens(svmhtk):
    assert "need -n" in svmhtk(*decode("-l", ".", "-z", "lat")).err
    assert [path.name for path in Path().iterdir()] == ["utt0.rec"]


def test_ctm_has_the_words_and_times_of_the_mlf(svmhtk):
    svmhtk(*decode("-i", "out.mlf"))
    svmhtk(*decode("--ctm", "out.ctm", "-m", "-o", "ST", "-i", "models.mlf"))
    wanted = [
        ["utt0", "1", f"{k.start / 1e7:.3f}", f"{(k.end - k.start) / 1e7:.3f}", k.name]
        for k in read_mlf("out.mlf")[0].transcription[0]
    ]
    assert [line.split() for line in Path("out.ctm").read_text().splitlines()] == wanted


@pytest.mark.skipif(not shutil.which("sctk"), reason="NIST's sctk is not on PATH")
def test_sclite_counts_our_ctm_as_results_does(svmhtk, write):
    files = [UTT0.with_stem(f"utt{number}") for number in range(5)]
    svmhtk(*decode("--ctm", "out.ctm", "-i", "out.mlf", "-l", "*", "-p", 30, files=files))
    said = {Path(entry.name).stem: entry.words() for entry in read_mlf(TASK / "words.mlf")}
    write("ref.stm", "".join(f"{u} 1 {u} 0 100 {' '.join(words)}\n" for u, words in said.items()))
    subprocess.run(["sctk", "ctmValidator", "-i", "out.ctm"], check=True)
    command = [
        "sctk",
        "sclite",
        "-r",
        "ref.stm",
        "stm",
        "-h",
        "out.ctm",
        "ctm",
        "-o",
        "rsum",
        "stdout",
    ]
    total = next(k for k in subprocess.check_output(command, text=True).splitlines() if "Sum" in k)
    _, words, hits, wrong, deleted, inserted, *_ = map(int, re.findall(r"\d+", total))
    ours = svmhtk("results", "-n", "-I", TASK / "words.mlf", "/dev/null", "out.mlf").out
    assert inserted
    assert f"[H={hits}, D={deleted}, S={wrong}, I={inserted}, N={words}]" in ours


@pytest.mark.parametrize("word", ["AÑO".encode(), "AÑO".encode("latin-1"), b"'em", b"5", b"1e5"])
def test_awkward_words_and_phones_go_all_the_way_round(svmhtk, write, word):
    """The grammar has the word raw, the dictionary has it in octal, and a phone is '2o'."""
    octal = b"".join(b"\\%o" % byte if byte > 127 else bytes([byte]) for byte in word)
    write("gram", (TASK / "loop.gram").read_bytes().replace(b"CERO", word))
    phone = re.compile(rb'(?<![^\s"])o(?![^\s"])')
    for name in ("dict", "hmmlist", "hmmdefs"):
        write(name, phone.sub(b"2o", (TASK / name).read_bytes()).replace(b"CERO", octal))
    shutil.copy(UTT0, "my file.sco")
    write("list", '"my file.sco"\r\n')
    svmhtk("grammar", "gram", "net")
    common = ("decode", "-H", "hmmdefs", "-S", "list", "dict", "hmmlist")
    svmhtk(*common, "-w", "net", "-i", "out.mlf")
    svmhtk(*common, "-a", "-b", "SIL", "-I", "out.mlf", "-X", "rec", "-i", "again.mlf")
    svmhtk(*decode("-i", "clean.mlf", network=NETWORK))
    spelt = word.decode(errors="surrogateescape")
    wanted = [spelt if k == "CERO" else k for k in read_mlf("clean.mlf")[0].words()]
    assert spelt in wanted
    assert read_mlf("out.mlf")[0].words() == read_mlf("again.mlf")[0].words() == wanted
    assert Path("out.mlf").read_bytes().isascii()


def test_results_options(svmhtk, write):
    write("ref/a.lab", "a-b+c\nDos\nnoise\n")
    write("a.rec", "x\n///\nb+x\nDOS\n")
    command = ("results", "-L", "ref", "/dev/null", "a.rec")
    assert "[H=0, D=2, S=1, I=0, N=3]" in svmhtk(*command).out
    assert "[H=1, D=1, S=1, I=0, N=3]" in svmhtk(*command, "-d", 2, "-s").out
    assert "[H=2, D=1, S=0, I=0, N=3]" in svmhtk(*command, "-d", 2, "-s", "-c").out
    dropped = ("-z", "::", "-e", "::", "noise")
    assert "[H=2, D=0, S=0, I=0, N=2]" in svmhtk(*command, "-d", 2, "-s", "-c", *dropped).out
