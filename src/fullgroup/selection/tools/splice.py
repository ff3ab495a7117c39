"""Scores every GT as a splice donor and every AG as an acceptor, on both strands."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fullgroup.config.tools import Splice
from fullgroup.errors import UserError
from fullgroup.selection.dna import is_plain, reverse_complement
from fullgroup.selection.tools import maxent
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext

WindowScore = Callable[[str], float]


@dataclass(frozen=True)
class SiteShape:
    width: int
    consensus: str
    offset: int
    """Of the consensus, in the window."""
    junction: int
    """Bases of the window before the boundary of exon and intron."""

    def window(self, strand: str, start: int) -> str | None:
        bases = strand[start : start + self.width] if start >= 0 else ""
        fits = len(bases) == self.width and bases.startswith(self.consensus, self.offset)
        return bases if fits and is_plain(bases) else None


SHAPES = {"donor": SiteShape(9, "GT", 3, 3), "acceptor": SiteShape(23, "AG", 18, 20)}


@dataclass(frozen=True)
class Site:
    kind: str
    score: float
    position: int
    """Of the consensus's leftmost base on the given strand, from 1."""
    strand: str


def fit(windows: list[str]) -> WindowScore:
    """Log-odds in bits of independent positions, with half a count added, against equal frequencies."""
    odds = [
        {base: math.log2(4 * (column.count(base) + 0.5) / (len(windows) + 2)) for base in "ACGT"}
        for column in zip(*windows, strict=True)
    ]
    return lambda window: sum(column[base] for column, base in zip(odds, window, strict=True))


def _fitted(context: ToolContext, kind: str) -> WindowScore:
    shape, wanted = SHAPES[kind], context.options[f"{kind}_label"]
    sites = [row["sequence"] for row in context.references if row["label"] == wanted]
    windows = [window for site in sites if (window := shape.window(site, len(site) // 2 - shape.junction))]
    if not windows or len(windows) < len(sites) / 2:
        raise UserError(
            f"the splice tool cannot fit its {kind} model: {len(windows)} of the training suite's "
            f"{len(sites)} references labelled {wanted!r} have {shape.consensus} at their centre; "
            f"set selection.tools.splice.{kind}_label, or give `maxent` tables"
        )
    return fit(windows)


def find_sites(scorers: dict[str, WindowScore], sequence: str) -> Iterator[Site]:
    for sign, strand in (("+", sequence), ("-", reverse_complement(sequence))):
        for kind, shape in SHAPES.items():
            for start in range(len(strand) - shape.width + 1):
                if window := shape.window(strand, start):
                    at = start + shape.offset
                    yield Site(
                        kind, scorers[kind](window), at + 1 if sign == "+" else len(strand) - at - 1, sign
                    )


def describe(sites: list[Site], threshold: float, brief: bool) -> str:
    if brief:
        return f"The best splice site type is {sites[0].kind if sites else 'neither'}."
    if not sites:
        return f"Neither a donor nor an acceptor site scores above {threshold:g} bits."
    listed = (f"{site.kind} at {site.position} ({site.strand}), {site.score:.1f} bits" for site in sites)
    return f"Splice sites, best first: {'; '.join(listed)}."


def build(context: ToolContext) -> Tool:
    options = context.options_as(Splice)
    if tables := context.options["maxent"]:
        paths = {kind: context.files(tables[kind])[0] for kind in SHAPES}
        scorers = {"donor": maxent.donor(paths["donor"]), "acceptor": maxent.acceptor(paths["acceptor"])}
    else:
        scorers = {kind: _fitted(context, kind) for kind in SHAPES}

    def examine(query: Query) -> Finding:
        found = (site for site in find_sites(scorers, query.sequence) if site.score > options.threshold)
        sites = sorted(found, key=lambda site: -site.score)[: options.top]
        support = {site.kind: site.score for site in reversed(sites)} or {"neither": 1.0, "none": 1.0}
        return Finding(describe(sites, options.threshold, context.brief), support)

    return examine
