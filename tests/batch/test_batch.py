"""Lists: failures, resuming, shards, kills and full disks."""

import os
import random
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import oracles
import pytest
from helpers.lists import DECODE, NETWORK, SCORE, contents, make_list, start, wait_for
from oracles import REFERENCE, TASK, TOOLS

from svmhtk.batch.jobs import Job, JobList
from svmhtk.formats.script import Entry
from svmhtk.storage.output import atomic_output


@pytest.mark.slow
def test_a_long_job_list_lives_on_disk():
    def jobs():
        for number in range(100_000):
            entry = Entry(f"speaker/\udcf1{number}", "long.mfc", (number, number + 5))
            yield Job(entry, output=f"o/{number}")

    tracemalloc.start()
    listed = JobList(jobs())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 16 * len(listed)
    assert list(listed) == list(jobs())


def test_failures_are_named_and_listed_for_another_run(svmhtk, digits, write):
    write("list", 'one.fea\n"a b=gone.fea"\nshort=two.fea[0,3]\ntwo.fea\n')
    result = svmhtk(*DECODE, "-i", "out.mlf", "--failed", "failed.scp", status=1)
    assert "gone.fea: No such file" in result.err
    assert "short: frame 3" in result.err
    assert "too short: it needs 13 frames and has 4" in result.err
    assert "2 done, 2 failed" in result.err.splitlines()[-1]
    assert "real-time factor" in result.err.splitlines()[-1]
    assert Path("failed.scp").read_text() == '"a b=gone.fea"\nshort=two.fea[0,3]\n'
    assert Path("out.mlf").read_text().count(".rec") == 2
    write("list", "one.fea\n")
    svmhtk(*DECODE, "-i", "out.mlf", "--failed", "failed.scp")
    assert Path("failed.scp").read_text() == ""


def test_outputs_may_not_replace_inputs_or_each_other(refused, digits, write):
    write("list", "a/x=one.fea\nb/x=two.fea\n")
    refused([*DECODE, "-i", "out.mlf", "-l", "*"], "both a/x=one.fea and b/x=two.fea")
    refused([*DECODE, "--ctm", "out.ctm"], "one input for this output")
    refused([*DECODE, "-i", "out.mlf", "--failed", "list"], "list", "apart from the inputs")
    refused([*DECODE, "-i", "out", "--failed", "out"], "apart from")
    refused([*DECODE, "-i", "model"], "apart from")
    write("list", "one.fea\none.fea\n")
    refused([*SCORE, "-l", "out", "--shard", "1/2"], "both one.fea and one.fea")
    refused([*DECODE, "-n", 2, "-z", "fea"], "one.fea", "-z")


def test_features_resume_and_list_failed_pairs(svmhtk, write):
    shutil.copy(REFERENCE / "audio/wide.wav", "a.wav")
    write("pairs", "a.wav out/a.fea\nb.wav 'out/b b.fea'\n")
    config = write("conf", (REFERENCE / "config/defaults.conf").read_text())
    command = ("features", "-C", config, "-S", "pairs", "--resume", "--failed", "failed")
    svmhtk(*command, status=1)
    assert Path("failed").read_text() == 'b.wav "out/b b.fea"\n'
    shutil.copy("a.wav", "b.wav")
    assert "2 done (1 of them earlier)" in svmhtk(*command).err
    write("conf", Path(config).read_text() + "\nNUMCEPS = 9\n")
    assert "2 done, " in svmhtk(*command).err


def test_resume_redoes_only_what_is_missing_or_changed(svmhtk, digits):
    make_list(6)
    command = (*SCORE, "-l", "out", "--resume")
    assert "6 done, " in svmhtk(*command).err
    wanted = contents("out")
    assert "(6 of them earlier)" in svmhtk(*command, "--threads", 1).err
    os.unlink("out/u0.sco")
    Path("out/u1.sco").write_bytes(b"damaged")
    assert "(4 of them earlier)" in svmhtk(*command).err
    assert contents("out") == wanted
    oracles.write_htk("one.fea", oracles.read_htk("one.fea") + 0.5)
    assert "(3 of them earlier)" in svmhtk(*command).err
    assert "earlier" not in svmhtk(*command, "--acoustic-scale", 2).err
    assert "earlier" not in svmhtk(*command).err  # the files are now those of the other scale
    svmhtk("convert", digits.path, "-o", "model", "--classes", TASK / "classes", "--no-scaling")
    assert "earlier" not in svmhtk(*command).err


def test_resume_of_an_alignment_follows_each_transcript(svmhtk, digits, write):
    words = '#!MLF!#\n"*/one.lab"\nUNO\nDOS\n.\n"*/two.lab"\nOCHO\n{}\n.\n'
    command = ("decode", "--model", "model", "-a", "-b", "SIL", "-I", "words.mlf", "-i", "out.mlf")
    for word, kept in (("DOS", "2 done, "), ("TRES", "(1 of them earlier)")):
        write("words.mlf", words.format(word))
        assert kept in svmhtk(*command, TASK / "dict", "-S", "digits.scp", "--resume").err
    assert "TRES" in Path("out.mlf").read_text()


@pytest.mark.parametrize("shards", [3, 9])
@pytest.mark.parametrize("folder", [[], ["-l", "*"]])
def test_merged_shards_equal_one_run(svmhtk, digits, shards, folder):
    make_list(7)

    def run(out, *options):
        svmhtk(*SCORE, "-l", out, *options)
        svmhtk(
            *DECODE, *folder, "-n", 3, 2, "-i", f"{out}/a.mlf", "--ctm", f"{out}/a.ctm", *options
        )

    run("whole")
    written = {}
    for number in range(1, shards + 1):
        run("parts", "--shard", f"{number}/{shards}", "--resume")
        now = {path: path.stat().st_mtime_ns for path in Path("parts").iterdir()}
        assert written.items() <= now.items()  # no shard touches another's files
        written = now
    for name in ("scores.scp", "a.mlf", "a.ctm"):
        svmhtk("merge", "-S", "list", "-o", f"parts/{name}")
    assert {k: v for k, v in contents("parts").items() if "-of-" not in k} == contents("whole")


def test_merge_refuses_gaps_and_duplicates(svmhtk, refused, digits):
    make_list(4)
    merge, parts = ("merge", "-S", "list", "-o", "a.mlf"), ("a.1-of-2.mlf", "a.2-of-2.mlf")
    refused(merge, "a.1-of-4.mlf", "none")
    svmhtk(*DECODE, "-i", "a.mlf", "--shard", "1/2")
    refused(merge, "a.2-of-2.mlf: No such file")
    refused([*merge, parts[0]], "2 missing: spk1/u1, spk0/u3")
    svmhtk(*DECODE, "-i", "a.mlf", "--shard", "2/2")
    refused([*merge, *parts, parts[0]], "a.1-of-2.mlf:2", "duplicate")
    refused([*merge, parts[0], "list"], "parts of one kind")
    make_list(3)
    refused(merge, "an utterance of the list", "spk0/u3")
    make_list(5)
    assert "1 missing" in svmhtk(*merge, "--allow-missing").err
    svmhtk(*DECODE, "-i", "a.mlf", "--shard", "1/3")
    refused(merge, "2, 3 shards")
    assert "from 1 to N" in svmhtk(*DECODE, "--shard", "0/2", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["score", "decode"])
def test_kills_at_random_moments_lose_nothing(svmhtk, digits, verb):
    make_list(300)

    def command(out):
        decode = (*DECODE, "-i", f"{out}/a.mlf", "-l", out, "-n", 2, "-z", "lat")
        return (*SCORE, "-l", out) if verb == "score" else decode

    svmhtk(*command("whole"))
    wanted = contents("whole")
    for moment in sorted(random.Random(0).sample(range(1, 200), 3)):
        with start(*command("out"), "--resume") as process:
            wait_for(lambda: any(Path("out").glob(f"u{moment}.*")), process)  # noqa: B023
            process.kill()
        visible = {name: data for name, data in contents("out").items() if name[0] != "."}
        assert visible.items() <= wanted.items()
    assert "of them earlier" in svmhtk(*command("out"), "--resume").err
    assert contents("out") == wanted


@pytest.mark.slow
@pytest.mark.parametrize("most_bytes", [0, 700, 3000])
def test_a_full_disk_corrupts_nothing(svmhtk, digits, most_bytes):
    """A limit on file size makes writes fail part way, as a full disk does."""
    resource = pytest.importorskip("resource")
    make_list(30)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    for out in ("whole", "out"):
        for command in ((*SCORE, "-l", out), (*DECODE, "-i", f"{out}/a.mlf", "--ctm", f"{out}/c")):
            if out == "out":
                process = start(*command, "--resume", preexec_fn=limit)
                errors = process.communicate()[1]
                assert (process.returncode, "Traceback" in errors) == (1, False), errors
                assert "File too large" in errors
                assert contents("out").items() <= contents("whole").items()
            svmhtk(*command, "--resume")
    assert contents("out") == contents("whole")


@pytest.mark.posix("a shell")
def test_the_array_job_example(svmhtk, digits, script_environment):
    make_list(5)
    script = TOOLS / "cluster/array_job.sh"
    arguments = [script, "model", NETWORK, TASK / "dict", "list", "a.mlf"]
    slurm = {"SLURM_ARRAY_TASK_ID": "1", "SLURM_ARRAY_TASK_MAX": "2"}
    for variables in (slurm, {"SGE_TASK_ID": "2", "SGE_TASK_LAST": "2"}):
        subprocess.run(arguments, env=script_environment | variables, check=True)
    svmhtk("merge", "-S", "list", "-o", "a.mlf")
    svmhtk(*DECODE, "-l", "*", "-i", "whole.mlf")
    assert Path("a.mlf").read_text() == Path("whole.mlf").read_text()


def test_a_failure_sets_the_earlier_output_aside(svmhtk, digits, write):
    write("list", "one.fea\ntwo.fea\n")
    commands = [(*SCORE, "-l", "out"), (*DECODE, "-l", "out"), (*DECODE, "-i", "out/all.mlf")]
    for command in commands:
        svmhtk(*command)
    before = contents("out")
    write("two.fea", "damaged")
    for command in commands[:2]:
        assert "an earlier run's output is now out/two." in svmhtk(*command, status=1).err
    write("list", "two.fea\n")
    svmhtk(*commands[2], status=1)
    after = contents("out")
    for name in ("two.sco", "two.rec", "all.mlf"):
        assert name not in after
        assert after[f"{name}.stale"] == before[name]


def test_a_ctm_file_is_sorted_for_sclite(svmhtk, digits, write):
    write("list", "b=two.fea\nx/a2=one.fea\nc=one.fea\na10=two.fea\n")
    svmhtk(*DECODE, "--ctm", "out.ctm")
    rows = [line.split() for line in Path("out.ctm").read_text().splitlines()]
    assert [row[0] for row in rows[::2]] == ["a10", "a2", "b", "c"]
    if shutil.which("sctk"):
        said = {"a10": "OCHO TRES", "a2": "UNO DOS", "b": "OCHO TRES", "c": "UNO DOS"}
        write("ref.stm", "".join(f"{name} 1 s 0 9 {words}\n" for name, words in said.items()))
        command = ["sctk", "sclite", "-r", "ref.stm", "stm", "-h", "out.ctm", "ctm", "-o", "sum"]
        subprocess.run([*command, "stdout"], check=True, capture_output=True)


def test_a_long_list_clears_up_after_a_killed_run(svmhtk, digits, write):
    make_list(16)
    with atomic_output("out/u3.rec"):
        (partial,) = Path("out").iterdir()
    partial.write_text("half")
    other = Path(write("out/.another.rec.0-1.partial", "of a live run"))
    svmhtk(*DECODE, "-l", "out")
    assert (partial.exists(), other.exists()) == (False, True)
