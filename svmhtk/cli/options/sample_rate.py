"""The flag that gives a model's sample rate, where neither the model nor the config has it."""

import argparse

from svmhtk.cli.options.values import positive_int


def add_sample_rate_option(parser: argparse.ArgumentParser, *, trains: bool = False) -> None:
    """Add --sample-rate, which the verb finds in its config as SOURCERATE."""
    parser.add_argument(
        "--sample-rate",
        type=positive_int,
        metavar="HZ",
        help=(
            "of the audio behind the training features; other audio is resampled to it"
            if trains
            else "that the model was trained at, if neither it nor SOURCERATE says"
        ),
    )
