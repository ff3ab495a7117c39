"""Keeps the credentials among `model_init_kwargs` out of saved arguments, logs and trackers."""

from collections.abc import Callable, Mapping
from typing import Any

HIDDEN = "<HIDDEN>"
_NAMES = ("token", "use_auth_token", "proxies", "headers")


class Secret:
    """A copy in this process keeps the value. Its text and its pickle do not."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return HIDDEN

    def __deepcopy__(self, _: Any) -> "Secret":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def hidden(options: Mapping[str, Any]) -> dict[str, Any]:
    return _replaced(options, lambda value: value if isinstance(value, Secret) else Secret(value))


def revealed(options: Mapping[str, Any]) -> dict[str, Any]:
    return _replaced(options, lambda value: value.value if isinstance(value, Secret) else value)


def redacted(options: Mapping[str, Any]) -> dict[str, Any]:
    return _replaced(options, lambda _: HIDDEN)


def _replaced(options: Mapping[str, Any], replace: Callable[[Any], Any]) -> dict[str, Any]:
    found = dict(options)
    for name, value in options.items():
        if name in _NAMES and not isinstance(value, bool | None):
            found[name] = replace(value)
        elif isinstance(value, Mapping):
            found[name] = _replaced(value, replace)
    return found
