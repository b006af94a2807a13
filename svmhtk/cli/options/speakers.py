"""The flags that name each utterance's speaker."""

import argparse

from svmhtk.cli.options.declaration import Options
from svmhtk.corpus.speakers import SpeakerMask, Speakers, SpeakerTable
from svmhtk.errors import UsageError


def add_speaker_options(add: Options) -> None:
    """Add --speakers and --speaker-mask."""
    add = add.section("speaker adaptation, for a model of --recipe tied")
    add.input("--speakers FILE", "lines of 'utterance speaker', as in Kaldi's utt2spk")
    add.text("--speaker-mask MASK", "find the speaker in each file name; %% matches one letter")


def chosen_speakers(args: argparse.Namespace) -> Speakers | None:
    """Return the speakers that the flags name, if they name any."""
    if args.speakers is not None and args.speaker_mask is not None:
        raise UsageError("give either --speakers or --speaker-mask")
    if args.speakers is not None:
        return SpeakerTable.read(args.speakers)
    if args.speaker_mask is not None and "%" not in args.speaker_mask:
        raise UsageError(f"--speaker-mask: expected at least one %, found {args.speaker_mask!r}")
    return None if args.speaker_mask is None else SpeakerMask(args.speaker_mask)
