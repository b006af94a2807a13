"""svmhtk merge: the outputs of shards, as one run would have written them."""

import argparse
import os

from svmhtk.batch.merging import merge, shard_files
from svmhtk.batch.signatures import require_one_run
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import listed_entries
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError, listing, mismatch
from svmhtk.storage.output import write_lines

EXAMPLE = "-S test.scp -o out.mlf"
NOTE = "LIST is the whole list. The parts of out.mlf are out.1-of-4.mlf and so on."
USAGE = "-S LIST -o FILE [--allow-missing] [PART ...]"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o FILE", "the MLF, CTM file or scores.scp to write", dest="output")
    add.switch("--allow-missing", "only warn of utterances that no part has")


def run(args: argparse.Namespace) -> int:
    """Join the parts, and check that they have every utterance of the list."""
    if not (args.output and args.scripts):
        raise UsageError("-S LIST and -o FILE are required")
    parts = args.arguments or shard_files(args.output)
    if args.allow_missing and (absent := [part for part in parts if not os.path.exists(part)]):
        log.warning("no shard has written %s", listing(absent))
        parts = [part for part in parts if part not in absent] or parts
    args.files.reads(*parts)
    require_one_run(parts)
    merged, missing = merge(parts, listed_entries(args))
    if missing:
        found = f"{len(missing)} missing: {listing(missing)}"
        error = mismatch(args.scripts[0], "every utterance in one of the parts", found)
        if not args.allow_missing:
            raise error
        log.warning("%s", error)
    write_lines(args.output, merged)
    return 0
