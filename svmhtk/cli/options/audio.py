"""The flags that describe audio, and that stand for keys of the config."""

import argparse

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.values import positive_int
from svmhtk.formats.config import Config, Setting


def add_sample_rate_option(add: Options, *, trains: bool = False) -> None:
    """Add --sample-rate, which stands for SOURCERATE."""
    of_data = "sample rate of the audio behind the training features; other audio is resampled"
    of_model = "sample rate that the model was trained at, if neither it nor SOURCERATE says"
    add.value("--sample-rate HZ", positive_int, of_data if trains else of_model)


def add_source_format_option(add: Options) -> None:
    """Add -F."""
    add.text("-F FORMAT", "format of the input files, as SOURCEFORMAT", dest="source_format")


def with_audio_flags(config: Config, args: argparse.Namespace) -> Config:
    """Return the config, with those flags as its last word."""
    if rate := getattr(args, "sample_rate", None):
        from svmhtk.frontend.resampling import with_sample_rate  # which most runs are spared

        config = with_sample_rate(config, rate, "--sample-rate")
    if source_format := getattr(args, "source_format", None):
        config = config.followed_by(Setting("HPARM", "SOURCEFORMAT", source_format, "-F"))
    return config
