"""Time one pass of each kind over libri5's training set, and over ten copies of its list.

The memory is the most that the process held beside its mapped files, which needs Linux. The frames
are coded with no altered copies, and the larger store takes 3 GB of WORK for a while.
"""

import argparse
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from svmhtk.corpus.augmentation import CopySettings
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.corpus.manifest import manifest_of_list
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry
from svmhtk.frontend.config_keys import load_config
from svmhtk.recipes.htk_stages import aligned_by_htk_system
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.runtime.processors import available_threads
from svmhtk.runtime.resources import Resources
from svmhtk.storage.store import Store
from svmhtk.training.descent.low_rank.settings import LowRankSettings
from svmhtk.training.descent.low_rank.trainer import LowRankTrainer
from svmhtk.training.gaussians.moments import mixture_moments, standardising_for
from svmhtk.training.stored_corpus import StoredCorpus

TIMES = 10
PROTOTYPES = 768  # a small machine, so that the larger epoch takes only minutes
Costs = dict[str, tuple[float, float]]  # the seconds and the megabytes of each pass


@contextmanager
def measured(costs: Costs, title: str) -> Iterator[None]:
    """Add the cost of what runs inside."""
    is_over, kilobytes = threading.Event(), [0]

    def watch() -> None:
        while not is_over.wait(0.05):
            status = Path("/proc/self/status").read_text()
            kilobytes.append(int(re.findall(r"RssAnon:\s*(\d+)", status)[0]))

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    yield
    is_over.set()
    costs[title] = (time.perf_counter() - started, max(kilobytes) / 1000)


def pass_costs(source: Path, folder: Store, times: int) -> Costs:
    """Run the passes on the training list, repeated."""
    resources = Resources(threads=available_threads(), work_path=folder.path)
    config = load_config([f"{source}/mfcc.conf"])
    dictionary = read_dictionary(f"{source}/dict")
    paths = [f"{source}/{path}" for path in (source / "train.scp").read_text().split()]
    finder = LabelFinder(LabelIndex(read_mlf(f"{source}/train.mlf")))
    entries = [Entry(name=path, path=path) for path in paths] * times
    manifest = manifest_of_list(entries, finder, dictionary, config=config)
    hmms = HtkSystem([f"{source}/htk/triphones.mmf"], f"{source}/htk/tiedlist", config=config)

    costs: Costs = {}
    with measured(costs, "Feature extraction"):
        corpus = StoredCorpus.of(manifest, CopySettings(), resources)
    with measured(costs, "Alignment"):
        aligned = aligned_by_htk_system(corpus, hmms, dictionary)
    view = FeatureView.by_utterance(corpus.store)
    with measured(costs, "Statistics"):
        mixture_moments(view, aligned.alignment, hmms.mixtures, resources)
    trainer = LowRankTrainer(
        aligned=aligned,
        standardising=standardising_for(view, aligned.alignment, resources),
        settings=LowRankSettings(epochs=1, size=PROTOTYPES, sequence_loss=None),
    )
    start = trainer.start()
    with measured(costs, "An epoch"):
        trainer.on_frames(start)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "work"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    args = parser.parse_args()
    folder, costs = Store(str(args.work / "passes")), []
    for times in (1, TIMES):
        folder.remove()
        with threadpool_limits(1):
            costs.append(pass_costs(args.corpus, folder, times))
    folder.remove()
    print(
        f"| Pass | Seconds | With {TIMES} times the speech | Ratio | Peak MB |\n" + "|---" * 5 + "|"
    )
    for title, (seconds, _) in costs[0].items():
        longer, megabytes = costs[1][title]
        print(
            f"| {title} | {seconds:.1f} | {longer:.1f} | {longer / seconds:.1f} | {megabytes:.0f} |"
        )


if __name__ == "__main__":
    main()
