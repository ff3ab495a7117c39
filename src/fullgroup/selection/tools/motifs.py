"""Scans both strands for transcription factor motifs."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import lightmotif
import numpy as np

from fullgroup.config.tools import Motifs
from fullgroup.errors import UserError
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext

PSEUDOCOUNT = 0.25

Counts = Mapping[str, Sequence[float]]


@dataclass(frozen=True, order=True)
class Hit:
    p_value: float
    factor: str
    position: int
    """Of the leftmost base on the given strand, from 1."""
    strand: str
    score: float


class Matrix:
    """Log-odds in bits, against equal base frequencies."""

    def __init__(self, factor: str, counts: Counts) -> None:
        totals = [sum(column) + 4 * PSEUDOCOUNT for column in zip(*(counts[b] for b in "ACGT"), strict=True)]
        odds = {
            base: [
                math.log2(4 * (n + PSEUDOCOUNT) / total)
                for n, total in zip(counts[base], totals, strict=True)
            ]
            for base in "ACGT"
        }
        self.factor, self.width = factor, len(totals)
        self._forward = lightmotif.ScoringMatrix(odds | {"N": [-math.inf] * self.width})
        self._strands = {"+": self._forward, "-": self._forward.reverse_complement()}

    def best_hit(self, striped: lightmotif.StripedSequence) -> Hit | None:
        hits = []
        for strand, matrix in self._strands.items():
            scores = matrix.calculate(striped)
            # lightmotif's own `max` also looks at the padding beyond the last position.
            flat = np.asarray(scores).ravel()[: len(scores)]
            if math.isfinite(best := float(flat.max())):
                hits.append((-best, int(flat.argmax()) + 1, strand))
        if not hits:
            return None
        loss, position, strand = min(hits)
        return Hit(max(self._forward.pvalue(-loss), 0.25**self.width), self.factor, position, strand, -loss)


def scan(matrices: list[Matrix], sequence: str, p_value: float) -> list[Hit]:
    """Each factor's best hit, best first."""
    striped = lightmotif.stripe(re.sub("[^ACGT]", "N", sequence))
    found = (matrix.best_hit(striped) for matrix in matrices if matrix.width <= len(sequence))
    best: dict[str, Hit] = {}
    for hit in sorted(hit for hit in found if hit and hit.p_value < p_value):
        best.setdefault(hit.factor, hit)
    return list(best.values())


def _jaspar(release: str, ids: list[str]) -> Iterator[Matrix]:
    import pyjaspar

    if release not in pyjaspar.jaspar_releases:
        raise UserError(f"pyjaspar has no release {release}; it has {', '.join(pyjaspar.jaspar_releases)}")
    database = pyjaspar.jaspardb(release=release)
    if not ids:
        for motif in database.fetch_motifs(collection=["CORE"], tax_group=["vertebrates"]):
            yield Matrix(motif.name, motif.counts)
    for matrix_id in ids:
        if (motif := database.fetch_motif_by_id(matrix_id)) is None:
            raise UserError(f"selection.tools.motifs.matrices: {release} has no matrix {matrix_id!r}")
        yield Matrix(motif.name, motif.counts)


def _from_files(context: ToolContext) -> Iterator[Matrix]:
    from fullgroup.readers.motifs import read_motifs

    for place in context.options["files"]:
        for path in context.files(place):
            for motif in read_motifs(path):
                yield Matrix(motif.name, dict(zip("ACGT", motif.counts.T.tolist(), strict=True)))


def describe(hits: list[Hit], brief: bool) -> str:
    if not hits:
        return "No known motif was found."
    if brief:
        return f"The best motif match is {hits[0].factor}."
    listed = (f"{hit.factor} at {hit.position} ({hit.strand}), p = {hit.p_value:.0e}" for hit in hits)
    return f"Motifs, best first: {'; '.join(listed)}."


def build(context: ToolContext) -> Tool:
    options = context.options_as(Motifs)
    matrices = list(_from_files(context)) if context.options["files"] else []
    if options.matrices or not context.options["files"]:
        matrices += _jaspar(options.release, options.matrices)

    def examine(query: Query) -> Finding:
        hits = scan(matrices, query.sequence, options.p_value)[: options.top]
        return Finding(describe(hits, context.brief), {hit.factor: -math.log10(hit.p_value) for hit in hits})

    return examine
