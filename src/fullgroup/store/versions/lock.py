"""code.lock: each part's version, and the hash of the code that has it. `make versions` writes it again."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fullgroup.config.objectives import OBJECTIVES
from fullgroup.errors import UserError
from fullgroup.locations import SHIPPED
from fullgroup.parts import PARTS
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest
from fullgroup.store.versions.hashing import code_hash
from fullgroup.store.versions.users import own_modules

LOCK, SCRIPTS = SHIPPED / "code.lock", SHIPPED / "workflow/scripts"
_HEADING = """\
# Each part's version, and a hash of its code. `make versions` writes the hashes.
# Raise a version by hand when that part's results change: its jobs then run again.
"""


@dataclass(frozen=True)
class Code:
    """All the code of one job."""

    parts: dict[str, int | str]
    """A part's version where its code is the lock's, and its hash where it is not."""
    own: list[tuple[str, str]]
    """The user's modules, each with its hash."""

    @classmethod
    def of(cls, parts: Iterable[str], functions: Iterable[str] = (), scripts: Path = SCRIPTS) -> "Code":
        """`functions` are the user's, as `module:function`."""
        named = {function.partition(":")[0] for function in functions}
        ours = {name for name in named if name.partition(".")[0] == "fullgroup"}
        modules = own_modules(sorted(named - ours)).values()
        own = {(module.name, module.digest) for module in modules}
        if ours := ours.union(*(module.taken for module in modules)):
            own.add(("fullgroup", code_hash(ours)))
        return cls({part: part_version(part, scripts) for part in sorted(parts)}, sorted(own))

    def at_first_versions(self) -> "Code":
        return Code({part: 1 if isinstance(at, int) else at for part, at in self.parts.items()}, self.own)

    @property
    def digest(self) -> str:
        return digest([self.parts, self.own])


def part_version(part: str, scripts: Path = SCRIPTS) -> int | str:
    """Its hash instead, where its code has been edited since the lock was written."""
    found, locked = part_hash(part, scripts), read_lock().get(part, {})
    return locked["version"] if locked.get("hash") == found else found


def part_hash(part: str, scripts: Path = SCRIPTS) -> str:
    kind, _, name = part.partition(".")
    if kind == "step":
        return code_hash(script=scripts / f"{name}.py")
    paths = _named_parts()[part]
    return digest([paths, code_hash(path.partition(":")[0] for path in paths)])


def _named_parts() -> dict[str, list[str]]:
    objectives = {objective.part: objective.code() for objective in OBJECTIVES}
    return {part: [path] for part, path in PARTS.items()} | objectives


@cache
def read_lock() -> dict[str, Any]:
    try:
        lock = tomllib.loads(LOCK.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read {LOCK}: {error}") from None
    for part, entry in lock.items():
        if not (isinstance(entry, dict) and isinstance(entry.get("version"), int)):
            raise UserError(f"{LOCK}: the version of {part} is not a whole number")
    return lock


def lock_text() -> str:
    """Today's hashes, with the lock's versions. A new part has version 1."""
    lines = []
    for part in sorted([*_named_parts(), *(f"step.{script.stem}" for script in SCRIPTS.glob("*.py"))]):
        version = read_lock().get(part, {}).get("version", 1)
        lines.append(f'"{part}" = {{ version = {version}, hash = "{part_hash(part)}" }}\n')
    return _HEADING + "".join(lines)


if __name__ == "__main__":
    write_text(LOCK, lock_text())
