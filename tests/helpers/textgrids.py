"""TextGrids as Praat saves them, and as praatio reads them."""

import re
from types import SimpleNamespace

from praatio import textgrid


def short_textgrid(seconds, tiers):
    """Return Praat's short form. Each tier's (start, end, text) must cover the whole time."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, seconds, "<exists>"]
    lines.append(len(tiers))
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, seconds, len(intervals)]
        for start, end, text in intervals:
            lines += [start, end, '"' + text.replace('"', '""') + '"']
    return "".join(f"{line}\n" for line in lines)


def tiers_of(path):
    """Return each tier's labelled intervals, after checking that the tier leaves no gap."""
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True, reportingMode="error")
    for tier in grid.tiers:
        edges = [0, *(time for own in tier.entries for time in own[:2]), grid.maxTimestamp]
        assert edges[::2] == edges[1::2]
    return {tier.name: [own for own in tier.entries if own.label] for tier in grid.tiers}


def labels(intervals):
    return [interval.label for interval in intervals]


def with_gaps(seconds, intervals):
    """Return some (start, end, text) with the empty intervals between them."""
    edges = [0, *(time for interval in intervals for time in interval[:2]), seconds]
    gaps = [(start, end, "") for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return sorted(tuple(one) for one in (*intervals, *gaps) if one[0] < one[1])


def compared(svmhtk, *arguments, status=0):
    """Run compare, and return its rows by tier and title."""
    rows = {}
    for line in svmhtk("compare", *arguments, status=status).out.splitlines():
        if heading := re.match(r"(.+): \d+ intervals", line):
            tier = heading[1]
        elif row := re.match(r" +([a-z| ]+?) +(\d+) +([\d.]+) +[\d.]+ +([-+][\d.]+)", line):
            edges, mean, bias = map(float, row.groups()[1:])
            rows[tier, row[1]] = SimpleNamespace(edges=edges, mean=mean, bias=bias)
    return rows
