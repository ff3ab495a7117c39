"""Finds the files behind a location in the config."""

import json
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel

from fullgroup.errors import UserError
from fullgroup.locations import locate
from fullgroup.store.fingerprint import file_digest

Manifests = Mapping[str, Sequence[Path | str]]
"""Each download's manifest, by the name that its `Place` has."""


class Download(BaseModel):
    """From `url`, or else from `hub`."""

    url: str | None = None
    sha256: str = ""
    hub: str = ""
    revision: str = ""
    files: list[str] = []


class Place(BaseModel):
    """A download, by name; or else local files, with the checksums that they had when the run was planned."""

    download: str | None = None
    path: str = ""
    files: list[str] = []
    checksums: dict[str, str] = {}


def local_files(path: str, patterns: list[str]) -> dict[str, Path]:
    """A file, or a folder's files that match, by their names below it."""
    root = locate(path)
    if not root.is_dir():
        return {root.name: root}
    found = {file.relative_to(root).as_posix(): file for file in sorted(root.rglob("*")) if file.is_file()}
    visible = [name for name in found if "/." not in f"/{name}"]
    chosen = set()
    for pattern in patterns:
        if not (names := [name for name in visible if fnmatchcase(name, pattern)]):
            raise UserError(f"no file in {root} matches {pattern!r}; set `files`")
        chosen.update(names)
    return {name: found[name] for name in sorted(chosen)}


def placed_files(place: Place, manifests: Manifests) -> list[Path]:
    """The files of one planned location, checked to be those that were planned."""
    if place.download:
        manifest = Path(manifests[place.download][0])
        root, checksums = (json.loads(manifest.read_text())[key] for key in ("folder", "checksums"))
        paths = {name: Path(root, name) for name in checksums}
        remedy = f"delete {manifest} to fetch it again"
    else:
        checksums, paths = place.checksums, local_files(place.path, place.files)
        remedy = "start snakemake again"
    for name in sorted(checksums.keys() | paths.keys()):
        if name not in paths or not paths[name].exists() or file_digest(paths[name]) != checksums.get(name):
            raise UserError(f"{paths.get(name, name)} is gone or has changed; {remedy}")
    return [paths[name] for name in sorted(paths)]
