"""Validation, with one short message for the first thing that is wrong."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from fullgroup.config.base import IMPORT_PATTERN, NAME_PATTERN, KeyProblem
from fullgroup.config.reasoners import GRADER_PATTERN
from fullgroup.config.study import Study
from fullgroup.errors import UserError, suggest

_PATTERNS = {NAME_PATTERN: "use letters, digits, `_`, `-` and `.`", IMPORT_PATTERN: "give `module:name`"}
_PATTERNS[GRADER_PATTERN] = "give exact, numeric, f1 or `module:name`"


def validate(raw: Mapping[str, Any]) -> Study:
    try:
        return Study.model_validate(dict(raw))
    except ValidationError as failure:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise UserError(_describe(error)) from None


def _describe(error: Mapping[str, Any]) -> str:
    path = [str(part) for part in error["loc"] if part != "[key]"]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, KeyProblem):
        path.append(cause.path)
    if cause is not None:
        message = str(cause)
    elif error["type"] == "extra_forbidden":
        message = f"unknown key; {suggest(path[-1], _keys_at(path[:-1]))}"
    elif error["type"] == "missing":
        message = "this key is required"
    elif error["type"] == "string_pattern_mismatch" and error["ctx"]["pattern"] in _PATTERNS:
        message = f"{_PATTERNS[error['ctx']['pattern']]}, got {error['input']!r:.60}"
    elif error["type"] == "string_type" and isinstance(error["input"], bool):
        message = f"YAML read a word as {str(error['input']).lower()}; put it in quotes"
    elif error["type"] in ("model_type", "dict_type"):
        message = f"expected keys and values, got {error['input']!r:.60}"
    else:
        message = f"{error['msg'][0].lower()}{error['msg'][1:]}, got {error['input']!r:.60}"
    return f"config{''.join(f'.{part}' for part in path if part)}: {message}".replace(
        "config.", "config key ", 1
    )


def sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """The sections that a field holds, directly or inside a list, mapping or union."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def _keys_at(path: list[str]) -> list[str]:
    def descend(annotation: Any, rest: list[str]) -> Iterator[str]:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            if not rest:
                yield from annotation.model_fields
            elif rest[0] in annotation.model_fields:
                yield from descend(annotation.model_fields[rest[0]].annotation, rest[1:])
        else:
            is_container = getattr(annotation, "__origin__", None) in (dict, list)
            for argument in get_args(annotation):
                yield from descend(argument, rest[1:] if is_container else rest)

    return list(descend(Study, path))
