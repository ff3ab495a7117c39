"""JSON Lines, JSON, YAML and Parquet: formats whose rows name their own cells."""

import json
import re
import reprlib
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fullgroup.config.files import YamlLiteral, load_yaml
from fullgroup.errors import UserError, suggest
from fullgroup.readers.parsed import TOO_DEEP, Parsed, column_key
from fullgroup.readers.text import place

SPACE = re.compile(r"\s*")
LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
YAML_SUFFIXES = (".yaml", ".yml")
YAML_LINE = re.compile(r"%|---|\.\.\.|-(\s|$)|[][{}]|[^,;|\t]+:(\s|$)")


def is_json(text: str, suffix: str) -> bool:
    """The content decides, and the name only where the content fits two formats."""
    if suffix in (".json", ".jsonl", ".ndjson") and re.search(r"(?m)^ *[\[{]", text[:4096]):
        return True
    return bool(
        re.match(r'\s*\{"' if suffix in YAML_SUFFIXES else r"""\s*(\[\s*)?\{\s*["']|\s*\[\s*\]""", text)
    )


def is_yaml(text: str, suffix: str) -> bool:
    """A title such as `Exported: today` looks like YAML too, but the header below it does not."""
    first = re.search(r"(?m)^ *([^#\s].*)", text)
    unindented = () if suffix in YAML_SUFFIXES else re.finditer(r"(?m)^([^#\s].*)", text)
    return bool(first and YAML_LINE.match(first[1]) and all(YAML_LINE.match(line[1]) for line in unindented))


def parse_json(text: str, path: Path, key: str | None = None, header: list[str] | None = None) -> Parsed:
    """One object after another, or one list of them. With a `header`, a row may be a list."""
    values, unit = list(_json_values(text, path)), "line"
    if (rows := _wrapped_rows(values[0][1] if len(values) == 1 else None, key, path)) is not None:
        values, unit = list(enumerate(rows, 1)), "row"
    used = {"key", "header"} if any(isinstance(row, list) for _, row in values) else {"key"}
    for index, (line, row) in enumerate(values if header else ()):
        if header and isinstance(row, list):
            if len(row) != len(header):
                raise UserError(f"{path}, {unit} {line}: {len(row)} values, and `header` names {len(header)}")
            values[index] = line, dict(zip(header, row, strict=True))
    return _collect(values, path, unit, used)


def parse_yaml(text: str, path: Path, key: str | None = None) -> Parsed:
    """A list of rows, a key that holds such a list, or a row in each document."""
    documents = load_yaml(text, path)
    if (rows := _wrapped_rows(documents[0] if len(documents) == 1 else None, key, path)) is None:
        rows = [row for found in documents for row in (found if isinstance(found, list) else [found])]
    cells = _yaml_cell(rows, False, {})
    if all(isinstance(row, dict) for row in rows):
        return _collect(zip((row.lc.line + 1 for row in rows), cells, strict=True), path, "line", {"key"})
    return _collect(enumerate(cells, 1), path, "row", {"key"})


def parse_parquet(data: bytes, path: Path) -> Parsed:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path}: the Parquet file is damaged or cut short ({error})") from None
    return Parsed(table.column_names, list(enumerate(table.to_pylist(maps_as_pydicts="lossy"), 1)), "row")


def _wrapped_rows(value: Any, key: str | None, path: Path) -> list[Any] | None:
    """The list that a whole file is, or that it holds under `key` or under its only key."""
    if key is not None:
        named = value if isinstance(value, dict) else {}
        if key not in (lists := [name for name, rows in named.items() if isinstance(rows, list)]):
            raise UserError(
                f"{path}: there is no list of rows under the `key` {key!r}; {suggest(key, lists)}"
            )
        return named[key]
    if isinstance(value, dict) and len(value) == 1:
        [inner] = value.values()
        return inner if isinstance(inner, list) and all(isinstance(row, dict) for row in inner) else None
    return value if isinstance(value, list) else None


def _json_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = [name for name, _ in pairs]
        if len(set(names)) < len(names):
            raise UserError(f"{place(path, line)}: the key {max(names, key=names.count)!r} is given twice")
        return dict(pairs)

    decoder = json.JSONDecoder(object_pairs_hook=distinct)
    line, start, end = 1, 0, 0
    while (position := SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", start, position)
        start = position
        try:
            value, end = decoder.raw_decode(text, start)
            written = json.dumps(value, ensure_ascii=False)
        except json.JSONDecodeError as error:
            row = f", in the row that starts on line {line}" if error.lineno != line else ""
            raise UserError(f"{place(path, error.lineno)}: not valid JSON: {error.msg}{row}") from None
        except RecursionError:
            raise UserError(f"{place(path, line)}: a value {TOO_DEEP}") from None
        except UserError:
            raise
        except ValueError:
            most = sys.get_int_max_str_digits()
            raise UserError(f"{place(path, line)}: a number has over {most:,} digits; quote it") from None
        if LONE_SURROGATE.search(written):
            raise UserError(
                f"{place(path, line)}: a text has half of a \\ud... pair, as when an emoji is cut"
            )
        yield line, value


def _yaml_cell(value: Any, typed: bool, made: dict[tuple[int, bool], Any]) -> Any:
    """Text, except for the numbers and truth values of a mapping under a key, such as a tool's schema.

    What several aliases stand for is `made` once.
    """
    if isinstance(value, YamlLiteral) and (typed or value.lower() in ("", "~", "null")):
        with suppress(ValueError):  # more digits than Python reads
            return YAML(typ="safe").load(str(value))
    if not isinstance(value, list | dict):
        return str(value)
    if (key := (id(value), typed)) not in made:
        made[key] = (
            [_yaml_cell(item, typed, made) for item in value]
            if isinstance(value, list)
            else {str(k): _yaml_cell(v, typed or isinstance(v, dict), made) for k, v in value.items()}
        )
    return made[key]


def _collect(values: Iterable[tuple[int, Any]], path: Path, unit: str, used: set[str]) -> Parsed:
    """Spellings of a name are one column, unless some row has two of them."""
    rows = list(values)
    apart: set[str] = set()
    for line, row in rows:
        if not isinstance(row, dict):
            raise UserError(
                f"{path}, {unit} {line}: expected a row of names and values, got {reprlib.repr(row):.60}"
            )
        apart.update(key for key, count in Counter(map(column_key, row)).items() if count > 1)
    first: dict[str, str] = {}
    names = {
        name: name if (key := column_key(name)) in apart else first.setdefault(key, name)
        for _, row in rows
        for name in row
    }
    renamed = [(line, {names[name]: cell for name, cell in row.items()}) for line, row in rows]
    return Parsed(list(dict.fromkeys(names.values())), renamed, unit, used=used)
