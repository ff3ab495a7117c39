"""Reads config files and `--config` by one rule.

Snakemake reads a file's `no` as false and `007` as 7, and leaves all that is nested in `--config` as text,
even `null`. So both are read again here.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from fullgroup.config.files import check_files
from fullgroup.config.unquoted import Unquoted
from fullgroup.errors import UserError


class _Loader(yaml.SafeLoader):
    def unquoted(self, node: yaml.Node) -> Unquoted:
        return Unquoted.of(node.value, yaml.SafeLoader.yaml_constructors[node.tag](self, node))


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.unquoted)


def read_config(files: Sequence[Path | str], flags: Sequence[str] = ()) -> dict[str, Any]:
    """`flags` are those of `--config`. What comes later overrides."""
    return _both_readings(files, flags)[1]


def as_written(config: Mapping[str, Any], files: Sequence[Path | str], flags: Sequence[str]) -> Any:
    """Snakemake's `config`, read again. A workflow that uses this one may pass a part of it, or edit it."""
    theirs, ours = _both_readings(files, flags)
    return next((own for their, own in _parts(theirs, ours) if their == config), None) or _unedited(
        config, theirs, ours
    )


def _parts(theirs: Any, ours: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(theirs, Mapping) and isinstance(ours, Mapping):
        yield theirs, ours
        for key in theirs.keys() & ours.keys():
            yield from _parts(theirs[key], ours[key])


def _unedited(given: Any, theirs: Any, ours: Any) -> Any:
    if given == theirs:
        return ours
    if not all(isinstance(one, Mapping) for one in (given, theirs, ours)):
        return given
    return {
        key: _unedited(value, theirs[key], ours[key]) if key in theirs and key in ours else value
        for key, value in given.items()
    }


def _both_readings(
    files: Sequence[Path | str], flags: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    theirs: dict[str, Any] = {}
    ours: dict[str, Any] = {}
    check_files(files)
    for path in files:
        try:
            update_config(theirs, loaded := load_configfile(path))
        except WorkflowError as error:
            raise UserError(f"{path}: {error}") from None
        update_config(ours, _file(Path(path).read_text("utf-8"), loaded))
    try:
        update_config(theirs, parse_config(flags))
    except ValueError as error:
        raise UserError(str(error)) from None
    for key, _, text in (flag.partition("=") for flag in flags):
        update_config(ours, {key: _flag(text)})
    return theirs, ours


def _file(text: str, loaded: dict[str, Any]) -> dict[str, Any]:
    """JSON has no unquoted words, and what a YTE template makes is Snakemake's to say."""
    with suppress(ValueError):
        return dict(json.loads(text))
    return loaded if "__use_yte__" in text else yaml.load(text, _Loader)


def _flag(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError):
        return text
