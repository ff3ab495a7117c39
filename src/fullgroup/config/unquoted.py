"""A config's unquoted words keep their spelling until it is known whether their key takes text."""

from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel


class Unquoted(str):
    """Text such as `no`, `007` or `1.10`, with the `value` that YAML reads it as."""

    value: Any

    @classmethod
    def of(cls, text: str, value: Any) -> Self:
        word = cls(text)
        word.value = value
        return word


def resolved(given: Any, annotation: Any) -> Any:
    """What a key of this type is given. A lone truth value stays one: `system: false` is no message."""
    if isinstance(given, Unquoted) and isinstance(given.value, bool):
        return given.value
    return given if _takes_text(annotation) else _values(given)


def _takes_text(annotation: Any) -> bool:
    """A section counts as text, since it resolves its own keys. A mapping's keys are always text."""
    if isinstance(annotation, type) and issubclass(annotation, str | BaseModel):
        return True
    if get_origin(annotation) is Literal:
        return all(isinstance(choice, str) for choice in get_args(annotation))
    return any(map(_takes_text, get_args(annotation)[get_origin(annotation) is dict :]))


def _values(given: Any) -> Any:
    if isinstance(given, dict):
        return {str(key) if isinstance(key, Unquoted) else key: _values(item) for key, item in given.items()}
    if isinstance(given, list):
        return list(map(_values, given))
    return given.value if isinstance(given, Unquoted) else given
