"""The SQL and templates that analysis reads from files, as text without comments."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

SQL = Path(__file__).parent / "sql"
TEMPLATES = Path(__file__).parent / "report" / "templates"

_SQL_TOKEN = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|(?:--[^\n]*|/\*.*?\*/|\s)+""", re.DOTALL)
_ERROR_TEXT = re.compile(r"(\berror\([^')]*)'(?:[^']|'')*'")
_TEMPLATE_COMMENT = re.compile(r"[ \t]*(?:\{#.*?#\}|/\*.*?\*/)\n?", re.DOTALL)


class Query(NamedTuple):
    """Defines a table's rows, apart from its input. Its `repr` enters the table's fingerprint."""

    file: str
    columns: tuple[str, ...]
    types: tuple[str, ...]
    """Of the columns that the table's declaration adds."""
    inference: str | None


def bare_sql(text: str) -> str:
    return _SQL_TOKEN.sub(lambda match: match[1] or " ", text).strip()


@cache
def _shared(folder: Path) -> dict[str, str]:
    return {path.stem: bare_sql(path.read_text("utf-8")) for path in sorted(folder.glob("shared/*.sql"))}


def statements(query: Query) -> list[str]:
    """What a table's fingerprint covers: its query, and the SQL without the words of its errors."""
    return [repr(query), *without_errors(runnable(query.file))]


def without_errors(texts: list[str]) -> list[str]:
    return [_ERROR_TEXT.sub(r"\1''", text) for text in texts]


def runnable(name: str) -> list[str]:
    """`sql/<name>.sql`, after every file of `sql/shared/` that it names, directly or through another."""
    return _with_shared(bare_sql((SQL / f"{name}.sql").read_text("utf-8")))


def shared_files(names: list[str]) -> list[str]:
    """These files of `sql/shared/`, after those that they name."""
    return _with_shared(" ".join(names))[:-1]


def _with_shared(sql: str) -> list[str]:
    found: dict[str, str] = {}

    def include(own: str, text: str) -> None:
        for word in re.findall(r"\w+", text):
            if word != own and word in _shared(SQL) and word not in found:
                include(word, _shared(SQL)[word])
        found[own] = text

    include("", sql)
    return list(found.values())


def templates() -> dict[str, str]:
    paths = sorted(path for path in TEMPLATES.iterdir() if path.suffix in (".html", ".css", ".js"))
    return {path.name: _TEMPLATE_COMMENT.sub("", path.read_text("utf-8")) for path in paths}
