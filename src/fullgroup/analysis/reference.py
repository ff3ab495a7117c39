"""Writes the lists of tables, figures and columns that end `docs/tables.md`, and `docs/records.md`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from fullgroup.analysis.catalog import COLUMNS, FIGURES, SECTIONS, TABLES
from fullgroup.analysis.record_reference import records_page

_START = "\n## Tables\n"


def _listing(heading: str, header: str, rows: Iterable[tuple[str, ...]]) -> str:
    lines = [f"| `{name}` | {' | '.join(cells)} |" for name, *cells in rows]
    return "\n".join(["", heading, "", f"| {header} |", "|---" * len(header.split("|")) + "|", *lines, ""])


def _listings() -> Iterator[str]:
    for section, title in SECTIONS.items():
        own = [table for table in TABLES.values() if table.section == section]
        rows = [(table.name, table.about, table.exists_if, ", ".join(table.columns)) for table in own]
        yield _listing(f"### {title}", "Table | Shows | Exists if | Columns", rows)
    only_if = "; only if `{}` has several values"
    figures = [
        (name, one.title + (only_if.format(one.varying) if one.varying else ""), f"`{one.table}`")
        for name, one in FIGURES.items()
    ]
    yield _listing("## Figures", "Figure | Shows | Drawn from", figures)
    meanings = {name: column.meaning for name, column in sorted(COLUMNS.items())}
    for name in [name for name in meanings if name.endswith("_high")]:
        meanings[name] = f"The upper end of the interval that starts at `{name.removesuffix('high')}low`."
    yield _listing("## Columns", "Column | Meaning", meanings.items())


if __name__ == "__main__":
    Path("docs/records.md").write_text(records_page(), "utf-8")
    page = Path("docs/tables.md")
    page.write_text(page.read_text("utf-8").partition(_START)[0] + _START + "".join(_listings()), "utf-8")
