"""What made an output, and whether that is what the study would make now.

A record holds its provenance in its metadata, and a folder in a file of its own. Any other output has a
receipt under `<study>/.receipts`, as has a record that was accepted as it is: restored, touched, or
made by an earlier release. A receipt counts only for the very file that it was written for.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fullgroup.errors import UserError
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest, file_digest

if TYPE_CHECKING:
    from fullgroup.pipeline.planned import PlannedJob

IN_FOLDER = ".provenance.json"


@dataclass(frozen=True)
class Stamp:
    fingerprint: str
    """Of the job and of all jobs upstream. It decides where the inputs are not there to be compared."""
    key: str | None = None
    """Of the job's own settings and code."""
    inputs: Mapping[str, str] | None = None
    """What each named input held."""
    content: str | None = None
    """What the output holds, apart from its provenance."""

    @classmethod
    def of(cls, header: Mapping[str, object]) -> Self:
        return cls(**{name: header.get(name) for name in cls.__dataclass_fields__})  # type: ignore[arg-type]


class Provenance:
    """One look at a study's folder: each file is read once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._stamps: dict[str, list[Stamp]] = {}
        self._contents: dict[str, str] = {}

    def is_finished(self, job: "PlannedJob") -> bool:
        return all(Path(path).exists() for path in job.outputs.values()) and self.is_current(job)

    def is_current(self, job: "PlannedJob") -> bool:
        """Whether those of the job's outputs that exist are what it would make of its present inputs."""
        present = [path for path in job.outputs.values() if Path(path).exists()]
        if job.rule == "download_data":  # its manifest is named by its settings
            return True
        return all(any(self.fits(stamp, job) for stamp in self.stamps(path)) for path in present)

    def fits(self, stamp: Stamp, job: "PlannedJob") -> bool:
        if stamp.inputs is None:
            return stamp.fingerprint == job.fingerprint
        inputs = self.inputs(job)
        same_job = stamp.key == job.key and inputs.keys() == job.inputs.keys() == stamp.inputs.keys()
        return (same_job or stamp.fingerprint == job.fingerprint) and inputs.items() <= stamp.inputs.items()

    def inputs(self, job: "PlannedJob") -> dict[str, str]:
        """What each named input holds, unless one of its files is missing."""
        whole = {name: paths for name, paths in job.inputs.items() if all(map(self._exists, paths))}
        return {name: digest([self.content(path) for path in paths]) for name, paths in whole.items()}

    def _exists(self, path: str) -> bool:
        return path in self._contents or Path(path).exists()

    def content(self, path: str) -> str:
        if path not in self._contents:
            known = next((stamp.content for stamp in self.stamps(path) if stamp.content), None)
            self._contents[path] = known or _read_content(Path(path))
        return self._contents[path]

    def stamps(self, path: str) -> list[Stamp]:
        if path not in self._stamps:
            found = self._stamps[path] = []
            with suppress(OSError, ValueError, KeyError):
                receipt = json.loads(self._receipt(path).read_text())
                if receipt["of"] == _identity(Path(path)):
                    found.append(Stamp.of(receipt))
            if header := record_header(path):
                found.append(Stamp.of(header))
        return self._stamps[path]

    def accept(self, job: "PlannedJob", path: str, content: str | None = None) -> None:
        """From now on this file counts as what the job makes."""
        inputs = self.inputs(job)
        complete = inputs if len(inputs) == len(job.inputs) else None
        stamp = Stamp(job.fingerprint, job.key, complete, content or self.content(path))
        with suppress(PermissionError):  # somebody else's study can still be looked at
            write_text(self._receipt(path), json.dumps(asdict(stamp) | {"of": _identity(Path(path))}))
        self._stamps[path] = [stamp, *self.stamps(path)]

    def certify(self, job: "PlannedJob") -> None:
        """Gives a receipt to each existing output whose own provenance does not say that the job made it."""
        for path in job.outputs.values():
            if Path(path).exists() and not any(self.fits(stamp, job) for stamp in self.stamps(path)):
                self.accept(job, path)

    def _receipt(self, path: str) -> Path:
        if Path(path).is_dir():
            return Path(path, IN_FOLDER)
        return Path(self._root, ".receipts", f"{digest(path.removeprefix(self._root))}.json")


def record_header(path: str | Path) -> dict[str, object] | None:
    """None unless the path is a readable record."""
    if not str(path).endswith(".parquet") or not Path(path).is_file():
        return None
    from fullgroup.store.records import read_provenance

    try:
        return read_provenance(path)
    except UserError:
        return None


def _identity(path: Path) -> str:
    if path.is_dir():
        return "folder"
    header = record_header(path)
    return digest([header, path.stat().st_size]) if header else file_digest(path)


def _read_content(path: Path) -> str:
    if path.is_dir():
        files = (file for file in path.rglob("[!.]*") if file.is_file())
        return digest({file.relative_to(path).as_posix(): file_digest(file) for file in files})
    if record_header(path):
        from fullgroup.store.records import read_record, rows_digest

        with suppress(UserError):  # the job that reads a damaged record says so
            return rows_digest(read_record(path))
    if path.suffix == ".json":  # a model's manifest names the job that wrote it
        with suppress(ValueError, AttributeError):
            return digest({k: v for k, v in json.loads(path.read_bytes()).items() if k != "fingerprint"})
    return file_digest(path)
