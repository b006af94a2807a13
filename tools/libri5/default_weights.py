"""Compare decode --lm's default -s and -p with tuned ones, on the fifth of dev."""

import re

from htk_system import GRAMMAR_SCALE, PENALTY, Libri5System, run_svmhtk


def main() -> None:
    system = Libri5System.from_arguments(__doc__)
    mlf = system.work / "weights.mlf"
    task = ["--lm", system.trigram, "-S", system.fifth, "-l", "*", "-i", mlf, "-T", 2]
    gaussians = ["-H", system.mmf, system.dictionary, system.tied_list]
    print("| System | Settings | Word errors |\n|---|---|---|")
    for title, arguments in (
        ("HTK's triphones, default", gaussians),
        ("HTK's triphones, tuned", [*gaussians, "-s", GRAMMAR_SCALE, "-p", PENALTY]),
    ):
        messages = run_svmhtk("decode", *task, *arguments).messages
        errors, words = system.errors(mlf)
        (settings,) = re.findall("weighing words with (.*)", messages)
        print(f"| {title} | `{settings}` | {errors / words:.1%} |", flush=True)


if __name__ == "__main__":
    main()
