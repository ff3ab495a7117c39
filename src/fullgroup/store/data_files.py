"""Finds the files behind a location in the config."""

import json
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel

from fullgroup.errors import UserError
from fullgroup.locations import locate
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.fingerprint import file_digest


class Download(BaseModel):
    """From `url`, or else from `hub`."""

    url: str | None = None
    sha256: str = ""
    hub: str = ""
    revision: str = ""
    files: list[str] = []


class Place(BaseModel):
    """A download, by the name of the input that is its manifest; or else local files."""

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


def files_of(job: PlannedJob, place: Place) -> list[Path]:
    return placed_files(place, job.inputs)


def placed_files(place: Place, inputs: Mapping[str, list[str]]) -> list[Path]:
    """The files of one planned location, checked to be those that were planned."""
    if place.download:
        manifest = Path(inputs[place.download][0])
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
