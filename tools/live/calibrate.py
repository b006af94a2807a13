"""Print the two constants of svmhtk/recognition/verification.py that suit a model.

A stream with a grammar of digits hears the digit strings of AN4's training set, and half of its
other utterances. A confidence of a half is put where 6.5% of those others are accepted. The slope
is that of a logistic regression in which both kinds weigh the same.
"""

import numpy as np
from live_tasks import Task, finals, parser_for, utterances

from svmhtk.recognition import verification

WIDE = 0.5  # a misfit for each nat, at which no confidence is rounded to 0 or 1
MOST_ACCEPTED = 0.065


def main() -> None:
    args = parser_for(__doc__).parse_args()
    task, train = Task(args), utterances(args.an4, "train", args.step)
    stream = task.model.stream(task.digits, task.dictionary, threshold=0)
    present = verification.EVEN_MISFIT
    verification.MISFIT_PER_NAT = WIDE

    def misfits(samples: np.ndarray) -> list[float]:
        confidences = np.array([result.confidence for result in finals(stream, samples)] or [0])
        confidences = confidences.clip(1e-3, 1 - 1e-3)
        return list(present - WIDE * np.log(confidences / (1 - confidences)))

    # An utterance that a pause divides counts as accepted if any of its parts is.
    digits = np.array([min(misfits(one.samples)) for one in train if one.is_digits])
    others = [one for one in train if not one.is_digits][::2]
    wrong = np.array([min(misfits(one.samples)) for one in others])

    def errors(limit: float) -> tuple[float, float]:
        return float(np.mean(digits > limit)), float(np.mean(wrong <= limit))

    def loss(per_nat: float) -> float:
        signed = (digits - even) / per_nat, (even - wrong) / per_nat
        return float(sum(np.logaddexp(0, values.clip(max=8)).mean() for values in signed))

    even = max(limit for limit in np.arange(0, 1.5, 0.005) if errors(limit)[1] <= MOST_ACCEPTED)
    print(f"{len(digits)} digit strings and {len(wrong)} other utterances")
    print("| Misfit | Digit strings rejected | Others accepted |\n|---|---|---|")
    for limit in even + np.arange(-4, 5) * 0.02:
        print(f"| {limit:.3f} | {errors(limit)[0]:.1%} | {errors(limit)[1]:.1%} |")
    per_nat = min(np.arange(0.01, 0.3, 0.005), key=loss)
    print(f"EVEN_MISFIT = {even:.3f}\nMISFIT_PER_NAT = {per_nat:.3f}")


if __name__ == "__main__":
    main()
