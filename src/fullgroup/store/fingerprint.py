"""Fingerprints of settings, files and code, blind to key order, comments, messages and file times."""

import gc
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from fullgroup.errors import UserError
from fullgroup.locations import PACKAGE
from fullgroup.store.atomic import write_text
from fullgroup.store.code.modules import Module, Modules, Symbol, read_sources
from fullgroup.store.code.package import Package
from fullgroup.store.code.users import own_modules


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as handle:
            return hashlib.file_digest(handle, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def code_fingerprint(roots: Iterable[str]) -> str:
    """Covers what these can run of fullgroup and of the user's own code.

    A root is a module or the path of a script, with `:name` for one of its definitions. Code that is loaded
    by its import path is not followed, and must be a root itself.
    """
    names = sorted(set(map(str, roots)))
    scripts = [name for name in names if _script(name)]
    ours = [name for name in names if re.match(r"fullgroup($|[.:])", name) and name not in scripts]
    users = own_modules(name.partition(":")[0] for name in names if name not in scripts + ours).values()
    taken = sorted({path for module in users for path in module.taken})
    own = _package_digest(ours, list(filter(None, map(_script, scripts))), taken)
    return digest([own, sorted({(module.name, module.digest) for module in users})])


def _script(root: str) -> tuple[Path, str] | None:
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", root)
    return (Path(found[1]), found[2] or "") if found and ("/" in root or Path(found[1]).is_file()) else None


def _package_digest(roots: list[str], scripts: list[tuple[Path, str]], taken: list[str]) -> str:
    """Kept beside the bytecode, where that can be written, for as long as no source file changes."""
    sources, memo = read_sources(PACKAGE), PACKAGE / "__pycache__" / "fingerprints.json"
    state = hashlib.sha256(b"\0".join([canonical(list(sources)).encode(), *sources.values()])).hexdigest()
    read = {path: Module("__main__", path, _read_script(path)) for path, _ in scripts}
    parts = sorted((hashlib.sha256(read[path].source).hexdigest(), name) for path, name in scripts)
    key = digest([roots, parts, taken])
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = json.loads(memo.read_bytes()).get(state, {})
    if key not in known:
        package = _find_from(tuple(sources.items()))
        with _without_collection():
            symbols = [_root(package.modules, root) for root in roots]
            symbols += map(package.modules.resolve, taken)
            symbols += [_member(package.modules, read[path], name) for path, name in scripts]
            known[key] = digest(package.digests(symbols))
        with suppress(OSError, UserError):
            write_text(memo, canonical({state: known}))
    return known[key]


@lru_cache(maxsize=1)
def _find_from(sources: tuple[tuple[str, bytes], ...]) -> Package:
    return Package(Modules(dict(sources)))


def _read_script(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def _root(modules: Modules, root: str) -> Symbol:
    name, _, attribute = root.partition(":")
    if (module := modules.named.get(name)) is None:
        raise UserError(f"cannot find the module {name!r} in this folder or in the Python environment")
    return _member(modules, module, attribute)


def _member(modules: Modules, module: Module, name: str) -> Symbol:
    if name and name.partition(".")[0] not in module.definitions | module.imports:
        raise UserError(f"{module.path} has no {name!r}")
    return modules.look_up(module, name.split(".")) if name else Symbol(module.name, module)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Syntax trees are many lasting objects, which the collector would visit again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
