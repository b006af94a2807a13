"""The figures of the tied recipe on libri5. Each part prints a table, and resumes from WORK.

nothing    bootstrap --recipe tied, and its errors on dev with and without speakers
htk        train --recipe tied on the states of the corpus's HTK system, twice, and combine
hvite      real HVite on that model's files, if HVite is on PATH
ablations  short trainings from nothing, each with one ingredient changed
cluster    a short training on two Dask workers, beside one in a single process
scale      the time and memory of each kind of pass, on the speech and on ten times as much
test       the errors of the first part on test, and of the second if it was run
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from htk_system import GRAMMAR_SCALE, PENALTY, Run, run_svmhtk

from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.mlf import read_mlf

HERE = Path(__file__).parent
SHORT = ["--epochs", 3]
# Long enough that every step has a block for each worker, so that both sides see as many frames.
FOR_CLUSTER = ["--epochs", 5, "--size", 768]
ABLATIONS: dict[str, list[object]] = {
    "The whole recipe": [],
    "MCE in place of MMI": ["--sequence-loss", "mce"],
    "No sequence training": ["--sequence-loss", "none"],
    "No simulated conditions": ["--without", "conditions"],
    "No speed copies": ["--without", "speed"],
    "No splicing": ["--without", "splicing"],
}
ON_HTK_STATES = {
    "Its Gaussians": "gaussians",
    "Our kernels": "htk-plain",
    "The same, trained with speakers": "htk-speakers",
    "Those two combined": "htk",
}
LOOP_WORDS = 500
LOOP_UTTERANCES = 30


class Experiment:
    """The corpus's lists and the commands on them. No command that has finished runs again."""

    def __init__(self, corpus: Path, work: Path) -> None:
        self.corpus, self.work = corpus, work
        self.system = ["-C", corpus / "mfcc.conf", "-H", corpus / "htk/triphones.mmf"]
        for name in ("train", "dev", "test"):
            paths = (corpus / f"{name}.scp").read_text().split()
            (work / f"{name}.scp").write_text("".join(f'"{corpus / path}"\n' for path in paths))

    def once(self, name: str, *arguments: object) -> Run:
        """Run a command, or recall what it printed and cost."""
        record = self.work / f"{name}.json"
        if not record.exists():
            record.write_text(json.dumps(asdict(run_svmhtk(*arguments))))
        return Run(**json.loads(record.read_text()))

    def train(self, name: str, verb: str, *options: object, speakers: bool = True) -> Run:
        """Train the model WORK/NAME.svmhtk."""
        data = ["-S", self.work / "train.scp", "-I", self.corpus / "train.mlf"]
        data += ["--dict", self.corpus / "dict"]
        if speakers:
            data += ["--speakers", self.corpus / "train.speakers"]
        model = self.work / f"{name}.svmhtk"
        return self.once(name, verb, "--recipe", "tied", *data, "-o", model, *options)

    def errors(
        self, name: str, part: str, *, speakers: bool = False, timed: bool = False
    ) -> tuple[str, float]:
        """Decode dev or test. Return the error rate and the times real time.

        A run that is ``timed`` has one thread.
        """
        title = f"{name}-{part}-{'adapted' if speakers else 'plain'}"
        mlf = self.work / f"{title}.mlf"
        source: list[object] = ["--model", self.work / f"{name}.svmhtk", self.corpus / "dict"]
        if name == "gaussians":
            source = [*self.system, "-s", GRAMMAR_SCALE, "-p", PENALTY, self.corpus / "dict"]
            source.append(self.corpus / "htk/tiedlist")
        if speakers:
            source += ["--speakers", self.corpus / f"{part}.speakers"]
        task = ["--lm", self.corpus / "trigram.arpa.gz", "-S", self.work / f"{part}.scp"]
        if timed:
            task += ["--threads", 1]
        run = self.once(title, "decode", *source, *task, "-l", "*", "-i", mlf)
        references = self.corpus / f"{part}.mlf"
        report = run_svmhtk("results", "--strict", "-I", references, "/dev/null", mlf).output
        accuracy = float(re.findall(r"Acc=(\S+)", report)[0])
        speech = float(re.findall(r"([\d.]+) s of speech", run.messages)[0])
        return f"{100 - accuracy:.1f}%", speech / run.seconds

    def report_training(self, name: str, run: Run) -> None:
        """Print what a training cost, and the size of its model."""
        size = (self.work / f"{name}.svmhtk").stat().st_size / 1e6
        print(
            f"Training: {run.seconds / 60:.1f} min, {run.megabytes:.0f} MB. Model: {size:.1f} MB."
        )


def row(*cells: object) -> None:
    """Print one row of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    """Start a table."""
    row(*titles)
    print("|---" * len(titles) + "|")


def from_nothing(experiment: Experiment) -> None:
    run = experiment.train("nothing", "bootstrap", "--work", experiment.work / "stages")
    experiment.report_training("nothing", run)
    heading("From nothing", "Dev", "Times real time")
    for title, speakers in (("One pass", False), ("With speakers", True)):
        errors, speed = experiment.errors("nothing", "dev", speakers=speakers, timed=True)
        row(title, errors, f"{speed:.0f}")


def from_htk_system(experiment: Experiment) -> None:
    work = experiment.work
    options = [*experiment.system, "--hmmlist", experiment.corpus / "htk/tiedlist"]
    for name, speakers in (("htk-plain", False), ("htk-speakers", True)):
        run = experiment.train(name, "train", *options, "--work", work / "htk", speakers=speakers)
        experiment.report_training(name, run)
    members = [work / "htk-speakers.svmhtk", work / "htk-plain.svmhtk"]
    experiment.once("htk", "combine", *members, "-o", work / "htk.svmhtk")
    heading("On HTK's states, in one pass", "Dev", "Times real time")
    for title, name in ON_HTK_STATES.items():
        errors, speed = experiment.errors(name, "dev", timed=True)
        row(title, errors, f"{speed:.0f}")


def against_hvite(experiment: Experiment) -> None:
    """Decode the shortest of dev with a loop of its words, filled up with the commonest others."""
    if not shutil.which("HVite"):
        print("HVite is not on PATH.")
        return
    corpus, work = experiment.corpus, experiment.work
    paths = [corpus / path for path in (corpus / "dev.scp").read_text().split()]
    chosen = sorted(paths, key=lambda path: path.stat().st_size)[:LOOP_UTTERANCES]
    said = {Path(entry.name).stem: entry.words() for entry in read_mlf(str(corpus / "dev.mlf"))}
    counts = Counter(word for words in said.values() for word in words)
    wanted = [word for path in chosen for word in said[path.stem]]
    wanted += [word for word, _ in counts.most_common()]
    known = read_dictionary(str(corpus / "dict")).words
    words = [word for word in dict.fromkeys(wanted) if word in known and word.isalpha()]
    (work / "loop.gram").write_text(f"( SIL < {' | '.join(words[:LOOP_WORDS])} > SIL )\n")
    (work / "loop.scp").write_text("".join(f'"{path}"\n' for path in chosen))
    run_svmhtk("grammar", work / "loop.gram", work / "loop.slf")
    files = [work / "htk.svmhtk", work / "loop.scp", work / "loop.slf", corpus / "dict"]
    subprocess.run([sys.executable, HERE.parent / "common/against_hvite.py", *files], check=True)


def ablations(experiment: Experiment) -> None:
    heading("A short training", "Dev, in one pass")
    for number, (title, options) in enumerate(ABLATIONS.items()):
        name = f"short{number}"
        experiment.train(name, "bootstrap", *SHORT, "--work", experiment.work / "stages", *options)
        row(title, experiment.errors(name, "dev")[0])


def on_a_cluster(experiment: Experiment) -> None:
    from distributed import LocalCluster

    stages = experiment.work / "stages"
    experiment.train("one-process", "bootstrap", *FOR_CLUSTER, "--work", stages)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        options = ["--work", stages, "--scheduler", cluster.scheduler_address]
        experiment.train("two-workers", "bootstrap", *FOR_CLUSTER, *options)
    heading("A short training", "Dev, in one pass")
    row("One process", experiment.errors("one-process", "dev")[0])
    row("Two Dask workers", experiment.errors("two-workers", "dev")[0])


def at_scale(experiment: Experiment) -> None:
    folders = [experiment.corpus, experiment.work]
    subprocess.run([sys.executable, HERE / "passes.py", *folders], check=True)


def on_test(experiment: Experiment) -> None:
    heading("System", "Test")
    if (experiment.work / "htk.svmhtk").exists():
        for title, name in ON_HTK_STATES.items():
            row(title, experiment.errors(name, "test")[0])
    row("From nothing, in one pass", experiment.errors("nothing", "test")[0])
    row("From nothing, with speakers", experiment.errors("nothing", "test", speakers=True)[0])


PARTS: dict[str, Callable[[Experiment], None]] = {
    "nothing": from_nothing,
    "htk": from_htk_system,
    "hvite": against_hvite,
    "ablations": ablations,
    "cluster": on_a_cluster,
    "scale": at_scale,
    "test": on_test,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("corpus", "work"):
        parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
    parser.add_argument("parts", nargs="+", choices=list(PARTS), metavar="PART")
    args = parser.parse_args()
    experiment = Experiment(args.corpus, args.work)
    for part in args.parts:
        PARTS[part](experiment)
        print(flush=True)


if __name__ == "__main__":
    main()
