"""A table as CSV, Markdown and LaTeX. In each, text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tabulate import tabulate

from fullgroup.analysis.catalog import COLUMNS
from fullgroup.analysis.columns import Column
from fullgroup.store.records import Row

Columns = Sequence[str] | Mapping[str, Column]
"""Names from the catalog, or the columns of a user's table."""

# A spreadsheet runs a cell that starts like a formula. A leading quote stops that, and is itself quoted.
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")
_LABELS = frozenset(
    ("suite", "reasoner", "task", "library", "decoding", "mode", "philosophers", "rounds", "turn_order")
    + ("seed", "seeds", "questions", "episodes", "against_episodes", "test")
)
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "[": "{[}",
    "*": "{*}",
    "-": "-{}",
}
_LATEX_ROWS = 50
_LATEX_CELL = 200
_LATEX_START = r"""% Compiles alone, or with \input in a document. Uses booktabs if that is loaded.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\fullgroupend{}\else
\documentclass{article}\usepackage[a3paper,landscape,margin=1cm]{geometry}\pagestyle{empty}
\def\fullgroupend{\end{document}}\begin{document}\small\fi
{\providecommand\toprule{\hline}\providecommand\midrule{\hline}\providecommand\bottomrule{\hline}%
"""


def csv_text(columns: Sequence[str], rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(columns)
    writer.writerows([_csv_cell(column, row[column]) for column in columns] for row in rows)
    return text.getvalue()


def _csv_cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    value = COLUMNS[column].type(value)
    if isinstance(value, str):
        return spreadsheet_text(value)
    return repr(value).lower()


def spreadsheet_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA) else text


def read_csv(path: Path | str) -> list[Row]:
    """The rows that `csv_text` was given. Empty text is '', and an empty number None."""
    csv.field_size_limit(2**30)
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [{name: _csv_value(name, cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def _csv_value(column: str, cell: str) -> Any:
    kind = COLUMNS[column].type
    if kind is str:
        return cell.removeprefix("'")
    if not cell:
        return None
    return cell == "true" if kind is bool else kind(cell)


@dataclass(frozen=True)
class Shown:
    """A column as a reader sees it: rounded, with an interval's two ends in one cell."""

    heading: str
    meaning: str
    is_text: bool
    cells: list[str]


def shown(columns: Columns, rows: Sequence[Row], confidence: float) -> list[Shown]:
    found, known = [], columns if isinstance(columns, Mapping) else COLUMNS
    for name in columns:
        column = known[name]
        ours = name if column is COLUMNS.get(name) else ""  # a user's names follow no rule of ours
        if ours.endswith("_low"):
            ends = [(row[name], row[name.removesuffix("low") + "high"]) for row in rows]
            cells = [
                "" if low is None or high is None else f"[{number(low)}, {number(high)}]"
                for low, high in ends
            ]
            found.append(Shown(f"{confidence * 100:g}% CI", column.meaning, False, cells))
        elif not ours.endswith("_high"):
            cells = [_cell(ours, column.type, row[name]) for row in rows]
            found.append(Shown(name, column.meaning, column.type in (str, bool), cells))
    return found


def without_constants(columns: Sequence[Shown]) -> tuple[list[Shown], str]:
    """The columns worth their width, and one line for the labels that every row shares."""
    filled = [column for column in columns if any(column.cells)]
    shared = [c for c in filled if c.heading in _LABELS and len(c.cells) > 1 and len(set(c.cells)) == 1]
    return [c for c in filled if c not in shared], ", ".join(f"{c.heading}: {c.cells[0]}" for c in shared)


def number(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:.0f}" if abs(value) < 1e6 else f"{value:.1e}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _cell(column: str, kind: type, value: Any) -> str:
    if value is None:
        return ""
    if kind is bool:
        return "yes" if value else "no"
    if kind is float:
        return p_value(value) if column.startswith("p_") else number(value)
    return str(kind(value))


def laid_out(columns: Sequence[Shown], style: str) -> str:
    """In one of tabulate's styles, with text to the left and numbers to the right."""
    rows = list(zip(*(column.cells for column in columns), strict=True))
    sides = ["left" if column.is_text else "right" for column in columns] if rows else None
    headings = [column.heading for column in columns]
    return tabulate(rows, headings, style, disable_numparse=True, colalign=sides, preserve_whitespace=True)


def markdown(columns: Columns, rows: Sequence[Row], confidence: float) -> str:
    table = [replace(c, heading=_markdown_text(c.heading)) for c in shown(columns, rows, confidence)]
    safe = [replace(c, cells=[*map(_markdown_text, c.cells)]) if c.is_text else c for c in table]
    return laid_out(safe, "pipe") + "\n"


def _markdown_text(text: str) -> str:
    """An underscore inside a word is no emphasis, so `no_tools` stays as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def latex(columns: Columns, rows: Sequence[Row], confidence: float) -> str:
    """One `tabular` for each page of rows, since a `tabular` cannot break."""
    table = shown(columns, rows, confidence)
    heading = " & ".join(_latex_text(column.heading) for column in table)
    cells = [[*map(_latex_text if c.is_text else _latex_number, c.cells)] for c in table]
    lines = [" & ".join(line) + " \\\\\n" for line in zip(*cells, strict=True)]
    layout = "".join("l" if column.is_text else "r" for column in table)
    pages = [
        f"\\begin{{tabular}}{{{layout}}}\n\\toprule\n{heading} \\\\\n\\midrule\n"
        f"{''.join(lines[start : start + _LATEX_ROWS])}\\bottomrule\n\\end{{tabular}}"
        for start in range(0, max(1, len(lines)), _LATEX_ROWS)
    ]
    return _LATEX_START + "\n\n".join(pages) + "}%\n\\fullgroupend\n"


def _latex_number(text: str) -> str:
    return f"${text}$" if text else ""


def _latex_text(text: str) -> str:
    """pdfLaTeX stops at a character that its font lacks, so those outside ASCII are named by code point."""
    text = " ".join(text.split())
    text = text if len(text) <= _LATEX_CELL else f"{text[:_LATEX_CELL]}..."
    return "".join(_LATEX.get(c, c) if " " <= c <= "~" else f"(U+{ord(c):04X})" for c in text)
