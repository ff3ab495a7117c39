"""Finds the files behind a location in the config."""

import json
from fnmatch import fnmatchcase
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.locations import locate
from fullgroup.selection.settings import Place
from fullgroup.store.fingerprint import file_digest
from fullgroup.store.job import Job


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


def files_of(job: Job, place: Place) -> list[Path]:
    """The files of one planned location, checked to be those that the job was planned with."""
    if place.download:
        manifest = Path(job.inputs[place.download][0])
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
