"""A hash of a function's code and captured variables."""

import hashlib
import inspect
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, MethodType, ModuleType
from typing import Any

import torch

_INSTALLED = ("<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
_SCALARS = (bool, int, float, complex, str, type(None))
_DEEPEST = 60

OUTER = "outer "
"""Starts the name of a variable outside the function that can change in place."""


def function_state(function: Any) -> dict[str, str]:
    """A digest for each of its parts, by name."""
    return {name: value_digest(value) for name, value in _parts(function)}


def value_digest(value: Any) -> str:
    return _Digests().of(value)


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, partial):
        yield from _parts(value.func)
        yield from (
            (f"bound {name}", item) for name, item in [*enumerate(value.args), *value.keywords.items()]
        )
    elif isinstance(value, MethodType):
        yield "method", value.__func__
        yield from _parts(value.__self__)
    elif inspect.isfunction(value):
        yield "code", (value.__qualname__, value.__code__, value.__defaults__, value.__kwdefaults__)
        for name, item in _variables(value).items():
            yield f"{'constant ' if isinstance(item, _SCALARS) else OUTER}{name}", item
    else:
        yield "object", value


def _variables(function: Any) -> dict[str, Any]:
    names = sorted(_names(function.__code__) & function.__globals__.keys())
    found = {} if _is_installed(function) else {name: function.__globals__[name] for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            found[name] = cell.cell_contents
    # A user's module counts by what the function reads from it.
    for name, module in list(found.items()):
        if isinstance(module, ModuleType) and not _is_installed(module):
            read = sorted(_names(function.__code__) & vars(module).keys())
            found |= {f"{name}.{attribute}": vars(module)[attribute] for attribute in read}
    return found | vars(function)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if inspect.iscode(inner)))


def _is_installed(value: Any) -> bool:
    try:
        return inspect.getfile(value).startswith(_INSTALLED)
    except (TypeError, OSError):  # built in, or typed into an interpreter
        return getattr(value, "__module__", None) != "__main__"


class _Digests:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}

    def of(self, value: Any, depth: int = 0) -> str:
        if type(value) in _SCALARS:
            return repr(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self._seen:
            # The value is kept so that its id stays its own, and the name stands for it within itself.
            self._seen[id(value)] = value, type(value).__qualname__
            parts = [self.of(part, depth + 1) for part in _contents(value)] if depth < _DEEPEST else []
            ordered = sorted(parts) if isinstance(value, set | frozenset) else parts
            self._seen[id(value)] = value, self.of(repr([type(value).__qualname__, ordered]).encode())
        return self._seen[id(value)][1]


def _contents(value: Any) -> list[Any]:
    if type(value) in (list, tuple) or isinstance(value, set | frozenset):
        return list(value)
    if type(value) is dict:
        return [part for pair in value.items() for part in pair]
    if isinstance(value, torch.Tensor) and not value.is_meta:
        flat = value.detach().to_dense().cpu().contiguous().view(-1)
        return [
            str(value.dtype),
            list(value.shape),
            hashlib.sha256(flat.view(torch.uint8).numpy().data).hexdigest(),
        ]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, type):
        members = {} if _is_installed(value) else vars(value)
        own = {k: v for k, v in members.items() if k == "__call__" or not k.startswith(("__", "_abc"))}
        return [value.__qualname__, own, value.__bases__]
    if isinstance(value, partial | MethodType) or inspect.isfunction(value):
        return list(_parts(value))
    if isinstance(value, property):
        return [value.fget]
    return [type(value), getattr(value, "__wrapped__", None) if callable(value) else None, *_pickled(value)]


def _pickled(value: Any) -> list[Any]:
    """What pickle would store. What it cannot store, such as a lock or a socket, counts by its attributes."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return [dict(value) if isinstance(value, Mapping) else getattr(value, "__dict__", None)]
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[1:3], *(list(items or ()) for items in reduced[3:5])]
