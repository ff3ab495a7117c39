"""DNA motifs from JASPAR (counts or sites), MEME and TRANSFAC files.

Biopython gets one motif at a time, since it drops an unfinished one without a word. MEME is read here,
because Biopython rounds its probabilities to whole counts.
"""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from Bio import motifs as biopython

from fullgroup.errors import UserError
from fullgroup.readers.numbers import parse_number
from fullgroup.readers.text import format_suffix, place, read_text

BASES = "ACGT"
MEME_SITES = 20  # what the MEME suite assumes of a matrix with no `nsites`

MotifLines = tuple[int, list[str]]
"""The line on which a motif starts, and its lines."""
Found = tuple[list[str], np.ndarray]
"""A motif's id and name, and its counts."""


@dataclass(frozen=True, eq=False)
class Motif:
    id: str
    name: str
    """The factor's name, or the id where the file gives only one of them."""
    counts: np.ndarray
    """[position, base], with bases in the order A, C, G, T."""


def read_motifs(path: str | Path) -> list[Motif]:
    """The format is told from the content."""
    path = Path(path)
    text = read_text(path)
    if re.search(r"(?m)^\s*(MEME version|MOTIF\s)", text):
        if alphabet := re.search(r"(?mi)^\s*ALPHABET\s*=\s*(?!ACG[TU]\s)(\S+)", text):
            raise UserError(f"{path}: the alphabet is {alphabet[1]}, and motifs must be DNA")
        read, blocks = (
            _meme,
            [block for block in _blocks(text, r"MOTIF\s") if block[1][0].startswith("MOTIF")],
        )
    elif re.search(r"(?m)^\s*P[O0]\s", text):
        blocks = _blocks(text, "//")
        read, blocks = _transfac, [b for b in blocks if any(re.match(r"(P[O0]|AC|ID|NA)\s", x) for x in b[1])]
    elif re.search(r"(?m)^\s*[^>#\s].*\d|^\s*\d", text):
        read, blocks = _jaspar, _blocks(text, ">")
    else:
        read, blocks = _sites, _by_factor(_blocks(text, ">"))
    found: dict[str, tuple[int, Motif]] = {}
    for line, block in blocks:
        try:
            names, counts = read(block)
            _check(counts)
        except Exception as cause:  # Biopython raises a plain Exception for a ragged matrix
            raise UserError(f"{place(path, line)}: this motif cannot be read: {cause}") from None
        key, *rest = names or [path.name[: path.name.lower().rfind(format_suffix(path))] or path.name]
        if key in found:
            raise UserError(f"{place(path, line)}: motif {key!r} is already on line {found[key][0]}")
        found[key] = line, Motif(key, " ".join(rest) or key, counts)
    if not found:
        raise UserError(f"{path}: no motif was found; expected JASPAR, MEME or TRANSFAC")
    return [motif for _, motif in found.values()]


def _blocks(text: str, start: str) -> list[MotifLines]:
    """The lines that are no comments, cut before each one that matches."""
    blocks: list[MotifLines] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            if not blocks or re.match(start, line):
                blocks.append((number, []))
            blocks[-1][1].append(line)
    return blocks


def _check(counts: np.ndarray) -> None:
    if not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("a count is negative or not finite; give counts or probabilities, not log-odds")
    if not counts.size or not counts.sum(axis=1).all():
        raise ValueError("it has no counts, or a position with none")


def _counts(motif: biopython.Motif, order: str = BASES) -> np.ndarray:
    """`order` is the bases that Biopython took for A, C, G and T."""
    if sorted(order := order.upper().replace("U", "T")) != list(BASES):
        raise ValueError(f"expected counts for A, C, G and T, got {', '.join(order) or 'none'}")
    return np.array([motif.counts[BASES[order.index(base)]] for base in BASES], dtype=float).T


def _parsed(lines: list[str], form: str) -> biopython.Motif:
    """Decimal commas become points, unless they could group thousands."""
    text = re.sub(r"[\d.]+,[\d.,]+", lambda word: str(parse_number(word[0])), "\n".join(lines))
    return biopython.read(io.StringIO(text), form, strict=False)


def _jaspar(lines: list[str]) -> Found:
    names = lines.pop(0)[1:].split() if lines[0].startswith(">") else []
    if len(lines) != 4:
        raise ValueError(f"a JASPAR matrix has four rows, not {len(lines)}; the others are MEME and TRANSFAC")
    order = "".join(line[0] if line[0].isalpha() else base for base, line in zip(BASES, lines, strict=True))
    return names, _counts(_parsed([re.sub(r"^[A-Za-z]|[][|:]", " ", line) for line in lines], "pfm"), order)


def _by_factor(records: list[MotifLines]) -> list[MotifLines]:
    """JASPAR heads each site with `>ID NAME NUMBER`. Sites under other headers are all of one motif."""
    numbered = all(re.fullmatch(r">\s*\S+\s+\S.*\s\d+", header) for _, (header, *_) in records)
    factors: dict[str, MotifLines] = {}
    for line, (header, *letters) in records:
        factor = " ".join(header[1:].split()[:-1]) if numbered else ""
        factors.setdefault(factor, (line, [factor]))[1].append("".join("".join(letters).split()))
    return list(factors.values())


def _sites(lines: list[str]) -> Found:
    """A site is in upper case, between lower-case flanks."""
    sites = [(re.sub("[a-z]", "", letters) or letters.upper()).replace("U", "T") for letters in lines[1:]]
    for number, site in enumerate(sites, 1):
        if not re.fullmatch(f"[ACGT]{{{len(sites[0])}}}", site):
            raise ValueError(f"site {number} should have {len(sites[0])} bases, got {site[:40]!r}")
    return lines[0].split(), _counts(biopython.create(sites))


def _meme(lines: list[str]) -> Found:
    if not (matrix := re.search(r"(?m)^letter-probability(.*)((?:\n-?[\d.].*)+)", "\n".join(lines))):
        raise ValueError("it has no letter-probability matrix")
    stated = dict(re.findall(r"(\w+)\s*=\s*(\d+(?:\.\d+)?)", matrix[1]))
    rows = [[*map(parse_number, line.split())] for line in matrix[2].strip().split("\n")]
    for number, row in enumerate(rows, 1):
        if len(row) != 4 or abs(sum(row) - 1) > 0.025:
            raise ValueError(f"row {number} should be four probabilities that sum to 1, got {row}")
    if float(stated.get("w", len(rows))) != len(rows):
        raise ValueError(f"w is {stated['w']}, but {len(rows)} rows follow")
    # MEME's full output goes on with `width = ...` after the names.
    names = re.split(r"\swidth\s*=", lines[0])[0].split()[1:]
    return names, np.array(rows) * (float(stated.get("nsites", 0)) or MEME_SITES)


def _transfac(lines: list[str]) -> Found:
    headings = [line.split()[1:5] for line in lines if re.match(r"P[O0]\s", line)]
    if len(headings) != 1:
        raise ValueError(f"it has {len(headings)} matrices; give each motif one, and end it with //")
    fields = {tag: " ".join(words) for tag, *words in map(str.split, reversed(lines))}
    names = [fields[tag] for tag in ("AC", "ID", "NA") if fields.get(tag)]
    rows = [line for line in lines if line.split()[0].isdigit()]
    if odd := [row for row in rows if not re.fullmatch(r"(\S+\s+){4}\S+(\s+[A-Za-z]+)?", row)]:
        raise ValueError(f"expected a position and four counts, got {odd[0]!r}")
    return names[:1] + names[1:][-1:], _counts(
        _parsed(["P0 A C G T", *rows, "//"], "transfac"), "".join(headings[0])
    )
