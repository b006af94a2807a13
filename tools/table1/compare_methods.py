"""Print Table 1 for one corpus: the word accuracy of each way from margins to scores.

RUN is the folder that tools/an4/bootstrap.sh or tools/spanish_digits/run.sh filled. Every row
uses its alignment. The common settings have the paper's decimal logs, no scale and no priors,
with no penalty and with the one that suits Platt's row best on dev. The tuned setting is each
row's own, from ``svmhtk tune`` on dev.
"""

import argparse
import os
import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import THIS_PYTHONS_SVMHTK, run_svmhtk

MODELS = {
    "plain": "--calibrate none",
    "platt": "--calibrate platt",
    "rest": "--machine one-vs-rest",
}
# Each row's model, its options, and the paper's figure.
ROWS = {
    "Platt": ("platt", "--method platt", "95.05"),
    "Margin sum": ("plain", "--method margin-sum", "90.65"),
    "Margin mean": ("plain", "--method margin-mean", "91.60"),
    "Softmax, 0.02": ("plain", "--method softmax --softmax-scale 0.02", "91.63"),
    "Fixed, A = -0.5": ("plain", "--slope -0.5", "93.84"),
    "Fixed, A = -1": ("plain", "--slope -1", "95.04"),
    "Fixed, A = -1.5": ("plain", "--slope -1.5", "94.88"),
    "Fixed, A = -2": ("plain", "--slope -2", "94.74"),
    "Platt, chain coupling": ("platt", "--coupling chain", ""),
    "Platt, product coupling": ("platt", "--coupling product", ""),
    "One-vs-rest, sigmoids": ("rest", "--method sigmoid", ""),
    "One-vs-rest, softmax": ("rest", "--method softmax", ""),
}


def svmhtk(command: str, pattern: str = "") -> tuple[str, ...]:
    """Run a verb, and return the groups of ``pattern`` in what it printed."""
    print("svmhtk", command, file=sys.stderr)
    run = run_svmhtk(*command.split(), "-C", "mfcc.conf", program=THIS_PYTHONS_SVMHTK)
    found = re.search(pattern, run.output + run.messages)
    if not found:
        raise SystemExit(run.messages)
    return found.groups()


def tune(model: str, options: str) -> tuple[str, ...]:
    """Write row.svmhtk. Return its scale, prior weight, penalty and dev accuracy."""
    return svmhtk(
        f"tune {model}.svmhtk -S dev.scp -I dev.mlf -e ??? SIL -w loop.slf --dict dict "
        f"-o row.svmhtk --log-base 10 --prior-limit 0 {options}",
        r"Tuned:.* --acoustic-scale (\S+) --prior-weight (\S+) -p (\S+) .*: (\S+)%",
    )


def test_accuracy(model: str, options: str = "") -> str:
    """Decode the test set, and return the word accuracy with its interval."""
    svmhtk(f"decode --model {model}.svmhtk -S test.scp -w loop.slf -i row.mlf {options} dict")
    results = "results --strict -I test.mlf -e ??? SIL dict row.mlf"
    return " ± ".join(svmhtk(results, r"word accuracy: (\S+) \+/- (\S+)"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    os.chdir(parser.parse_args().run)
    for name, options in MODELS.items():
        command = f"train -S train.scp -I states.mlf -o {name}.svmhtk {options}"
        vectors, seconds = svmhtk(command, r"(\d+) support vectors.* in (\S+) s")
        print(f"- `train {options}`: {seconds} s, {vectors} support vectors")
    penalty = tune("platt", "--acoustic-scale 1 --prior-weight 0")[2]
    print(f"\n| Method | Paper | Test, `-p 0` | Test, `-p {penalty}` ", end="")
    print("| Dev, tuned | Test, tuned | Scale, prior weight, `-p` |\n" + "|---" * 7 + "|")
    for title, (model, options, published) in ROWS.items():
        *settings, dev = tune(model, options)
        common = [test_accuracy(model, f"--log-base 10 -p {p} {options}") for p in (0, penalty)]
        cells = (title, published, *common, dev, test_accuracy("row"), ", ".join(settings))
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
