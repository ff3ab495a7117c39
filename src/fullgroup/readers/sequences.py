"""DNA from FASTA files and from table cells."""

import re
from pathlib import Path
from typing import NamedTuple

from Bio.SeqIO.FastaIO import SimpleFastaParser

from fullgroup.config.limits import MAX_SEQUENCE
from fullgroup.errors import UserError
from fullgroup.readers.text import place, read_text

AMBIGUOUS = "RYSWKMBDHV"
TO_DNA = str.maketrans("U" + AMBIGUOUS, "T" + "N" * len(AMBIGUOUS))


class FastaRecord(NamedTuple):
    id: str
    """The header's first word."""
    description: str
    """The rest of the header."""
    sequence: str
    line: int


def clean_sequence(text: str, where: str = "the sequence", limit: int | None = MAX_SEQUENCE) -> str:
    """Upper-case A, C, G, T and N: U becomes T, and other IUPAC codes N. `where` starts any message."""
    letters = "".join(text.split()).upper()
    if not letters:
        raise UserError(f"{where}: the sequence is empty")
    if limit and len(letters) > limit:
        raise UserError(f"{where}: the sequence has {len(letters):,} bases, and the limit is {limit:,}")
    if bad := re.search(f"[^ACGTUN{AMBIGUOUS}]", letters):
        raise UserError(f"{where}: {bad[0]!r} at position {bad.start() + 1} is not a base{_hint(letters)}")
    if len(letters) >= 10 and sum(map(letters.count, AMBIGUOUS)) > 0.4 * len(letters):
        raise UserError(f"{where}: too few letters are A, C, G, T or N; this looks like a protein, not DNA")
    return letters.translate(TO_DNA)


def _hint(letters: str) -> str:
    if len(set(letters) & set("EFILPQ")) > 1 and letters.rstrip("*").isalpha():
        return "; this looks like a protein, not DNA"
    return "; remove the alignment's gaps" if re.fullmatch(f"[ACGTUN{AMBIGUOUS}.-]+", letters) else ""


def read_fasta(path: str | Path, limit: int | None = MAX_SEQUENCE) -> list[FastaRecord]:
    """Every record, cleaned. Ids are distinct."""
    path = Path(path)
    records: dict[str, FastaRecord] = {}
    for line, header, body in fasta_entries(read_text(path), path):
        name, description = [*header.split(maxsplit=1), "", ""][:2]
        if not name:
            raise UserError(f"{place(path, line)}: the header has no id")
        if name in records:
            raise UserError(f"{place(path, line)}: the id {name!r} is already on line {records[name].line}")
        sequence = clean_sequence(body, f"{place(path, line)} ({name})", limit)
        records[name] = FastaRecord(name, description, sequence, line)
    return list(records.values())


def is_fasta(text: str) -> bool:
    """Whether its first line that is no comment starts a record."""
    return bool(re.match(r"(?:\s*+[;#].*+)*+\s*>", text))


def fasta_entries(text: str, path: Path) -> list[tuple[int, str, str]]:
    """Each record's line, header and letters as written."""
    lines = {n: line for n, line in enumerate(map(str.strip, text.split("\n")), 1) if line[:1] not in ";#"}
    if not lines:
        raise UserError(f"{path}: the file has no sequences")
    if not is_fasta(text):
        raise UserError(
            f"{place(path, min(lines))}: a FASTA record starts with '>', got {lines[min(lines)]!r:.30}"
        )
    starts = [number for number, line in lines.items() if line[0] == ">"]
    records = SimpleFastaParser(iter(lines.values()))
    return [
        (number, header.strip(), letters) for number, (header, letters) in zip(starts, records, strict=True)
    ]
