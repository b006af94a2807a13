"""svmhtk compare: the boundary errors between two folders of TextGrids."""

import argparse

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.values import picture_format, positive_int
from svmhtk.cli.reporting import log, print_lines
from svmhtk.errors import SvmhtkError, describe, listing, mismatch
from svmhtk.evaluation.boundary_errors import BoundaryErrors
from svmhtk.evaluation.interval_pairs import namesakes, textgrids_under
from svmhtk.formats.textgrid import Tier, read_textgrid
from svmhtk.storage.output import atomic_output

EXAMPLE = "corrected aligned"
NOTE = "Files are paired by their names, and so are tiers. FOUND may have more of both."
USAGE = "REFERENCE FOUND [-o PICTURE] [options]"
_WORST = 10


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output(
        "-o PICTURE", "also draw the errors and the worst files: png, svg or pdf", dest="output"
    )
    add.value("--worst N", positive_int, f"list so many files ({_WORST})", default=_WORST)


def run(args: argparse.Namespace) -> int:
    """Print the errors. A reference that could not be compared makes the run a failure."""
    reference_root, found_root = exact_arguments(args, "REFERENCE", "FOUND")
    file_format = picture_format(args.output) if args.output else None
    references, found = textgrids_under(reference_root), textgrids_under(found_root)
    args.files.reads(*references.values(), *found.values())
    if not (partners := namesakes(list(references), list(found))):
        raise mismatch(found_root, f"TextGrids named as those of {reference_root}", "none")

    def tiers_of(name: str) -> tuple[list[Tier], list[Tier]]:
        return read_textgrid(references[name]), read_textgrid(found[partners[name]])

    errors, compared = BoundaryErrors(), 0
    for name in partners:
        try:
            errors.add(name, *tiers_of(name))
            compared += 1
        except (SvmhtkError, OSError) as error:
            log.error("%s", describe(error))
    if missing := [name for name in references if name not in partners]:
        log.error("%s lacks %d of the files: %s", found_root, len(missing), listing(missing))
    if compared:
        print_lines([f"{compared} of {len(references)} files", "", *errors.report(args.worst)])
    if compared and file_format:
        from svmhtk.evaluation.boundary_plot import plot_boundary_errors

        picture = plot_boundary_errors(errors, tiers_of, worst=args.worst, file_format=file_format)
        with atomic_output(args.output) as file:
            file.write(picture)
    return int(compared < len(references))
