"""Word accuracy on AN4's dev set, untuned, after a few minutes of its training set.

base        the model as it is
fine-tuned  bootstrap --from that model
best, tied  bootstrap from nothing, by that recipe

The minutes take one recording from each speaker in turn. WORK keeps the models and the decodes.
"""

from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import soundfile
from experiment import (
    by_an4_speaker,
    dev_accuracy,
    folder_parser,
    model_key,
    print_table,
    recordings_of,
    svmhtk,
    write_list,
)

from svmhtk.storage.digests import digest

TITLES = {
    "base": "The model as it is",
    "fine-tuned": "Fine-tuned",
    "best": "From nothing, `--recipe best`",
    "tied": "From nothing, `--recipe tied`",
}


def spread_over_speakers(an4: Path, minutes: float) -> list[Path]:
    """Return random training recordings that last no longer than ``minutes``."""
    rng, speakers = np.random.default_rng(0), by_an4_speaker(recordings_of(an4, "train"))
    for paths in speakers:
        rng.shuffle(paths)
    in_turn = list(filter(None, chain.from_iterable(zip_longest(*speakers))))
    ends = np.cumsum([soundfile.info(path).duration for path in in_turn])
    return in_turn[: np.searchsorted(ends, 60 * minutes, side="right")]


def main() -> None:
    parser = folder_parser(__doc__, "an4", "work")
    parser.add_argument("--model", default="english")
    parser.add_argument("--minutes", type=float, default=5.0)
    parser.add_argument("--parts", nargs="+", choices=list(TITLES), default=list(TITLES))
    parser.add_argument("--threads", type=int, metavar="N")
    args = parser.parse_args()
    an4, threads = args.an4, ["--threads", args.threads] if args.threads else []
    chosen = spread_over_speakers(an4, args.minutes)
    print(f"{len(chosen)} recordings by {len(by_an4_speaker(chosen))} speakers\n")
    data = ["-S", write_list(args.work / "train.scp", chosen), "-I", an4 / "train.mlf"]
    data += ["--dict", an4 / "dict"]
    dev = write_list(args.work / "dev.scp", recordings_of(an4, "dev"))

    rows: list[list[object]] = []
    for part in args.parts:
        model = args.model
        if part != "base":
            start = ["--from", args.model] if part == "fine-tuned" else ["--recipe", part]
            key = digest(args.minutes, part == "fine-tuned" and model_key(args.model))
            model = str(args.work / f"{part}-{key}.svmhtk")
            if not Path(model).exists():
                svmhtk("bootstrap", *start, *data, *threads, "-o", model)
        accuracy = dev_accuracy(model, an4, dev, "-w", an4 / "htk/loop.slf", *threads)
        rows.append([TITLES[part], f"{accuracy:.1f}%"])
    print_table(["Model", "Word accuracy"], *rows)


if __name__ == "__main__":
    main()
