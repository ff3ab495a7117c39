"""The config that `fullgroup init --from` writes for a user's file."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from fullgroup.config.reading import Reading
from fullgroup.errors import UserError
from fullgroup.readers.tables import InputTable, read_table
from fullgroup.readers.text import format_suffix
from fullgroup.tasks.columns import ALL_NAMES, find_columns

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TUNE_EPOCHS = 3

_CONFIG = """\
# `snakemake` fits both arms and the linear baseline `tfidf`, and keeps the one that does best on dev.
study: {name}
models:
  encoder: {{source: {model}}}  # {why}
tasks:
  {name}:
    path: {path}
{keys}    training: {{model: encoder, policy: head}}
    arms:
      frozen: {{}}  # a linear head on the encoder's embeddings
      tuned: {{tune_epochs: {epochs}}}  # and then the encoder too: slower, and often better
"""


def first_config(file: Path, study: Path, reading: Reading, given: dict[str, Any], model: str | None) -> str:
    """It names the file where it lies, so that an edit of that reaches the next run."""
    table = read_table(file, [*ALL_NAMES, *filter(None, (given["prompt"], given["label"]))], reading)
    columns = find_columns(table, given)
    if (label := columns.get("label")) and _is_a_cell(table, label):
        raise UserError(f"{file}: the first row seems to be no header; give the columns' names with --header")
    why = "any encoder of the hub, or a folder"
    if model is None:
        is_english = _is_english(table, columns["prompt"])
        model = ENGLISH_ENCODER if is_english else OTHER_ENCODER
        why = f"for {'English' if is_english else '50 languages'}; or {why}"
    elif Path(model).expanduser().is_dir():
        model = _seen_from(study, Path(model).expanduser())
    keys = reading.model_dump(exclude_none=True) | {"columns": columns}
    return _CONFIG.format(
        name=_yaml(study_name(file)),
        model=_yaml(model),
        why=why,
        path=_yaml(_seen_from(study, file)),
        keys="".join(f"    {key}: {_yaml(value)}\n" for key, value in keys.items()),
        epochs=TUNE_EPOCHS,
    )


def study_name(file: Path) -> str:
    """The file's stem, as far as a name may have its characters."""
    stem = file.stem if format_suffix(file) == file.suffix.lower() else Path(file.stem).stem
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", stem).strip("_.-")[:80] or "task"


def _seen_from(study: Path, path: Path) -> str:
    inside, whole = study.resolve(), path.parent.resolve() / path.name
    return f"./{whole.relative_to(inside)}" if whole.is_relative_to(inside) else str(whole)


def _yaml(value: Any) -> str:
    """On one line, and in quotes only where it needs them."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    is_plain = re.fullmatch(r"(\./|[A-Za-z/])[\w./-]*", value, re.ASCII) and yaml.safe_load(value) == value
    return value if is_plain else json.dumps(value, ensure_ascii=not value.isprintable())


def _is_a_cell(table: InputTable, column: str) -> bool:
    return column.casefold() not in ALL_NAMES and any(row.value(column) == column for row in table)


def _is_english(table: InputTable, column: str) -> bool:
    """Hardly a letter of English is outside ASCII, and its commonest words outnumber other languages'."""
    text = " ".join(str(row.value(column))[:500] for row in table.rows[:: max(1, len(table) // 500)]).lower()
    letters, words = re.findall(r"[^\W\d_]", text), re.findall(r"\w+", text)
    english = {"the", "to", "my", "and", "of", "what", "how", "you", "for", "with", "it", "this"}
    others = {
        "de",
        "la",
        "que",
        "el",
        "und",
        "ich",
        "der",
        "het",
        "een",
        "ik",
        "di",
        "il",
        "che",
        "yang",
        "na",
    }
    is_ascii = sum(not letter.isascii() for letter in letters) <= 0.02 * len(letters)
    return is_ascii and sum(word in english for word in words) >= sum(word in others for word in words)
