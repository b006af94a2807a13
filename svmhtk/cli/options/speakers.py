"""The flags that name each utterance's speaker."""

import argparse

from svmhtk.cli.options.values import InputFile, plain_text
from svmhtk.corpus.speakers import SpeakerFile, SpeakerMask, Speakers
from svmhtk.errors import UsageError


def add_speaker_options(parser: argparse.ArgumentParser) -> None:
    """Add --speakers and --speaker-mask."""
    add = parser.add_argument_group("speakers, for a model of --recipe tied").add_argument
    add(
        "--speakers",
        type=InputFile,
        metavar="FILE",
        help="lines of 'utterance speaker', as in Kaldi's utt2spk",
    )
    add(
        "--speaker-mask",
        type=plain_text,
        metavar="MASK",
        help="each %% matches one letter of the speaker's name",
    )


def chosen_speakers(args: argparse.Namespace) -> Speakers | None:
    """Return the speakers that the flags name, if they name any."""
    if args.speakers is not None and args.speaker_mask is not None:
        raise UsageError("give either --speakers or --speaker-mask")
    if args.speakers is not None:
        return SpeakerFile.read(args.speakers)
    return None if args.speaker_mask is None else SpeakerMask(args.speaker_mask)
