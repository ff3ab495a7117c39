"""What made an output, and whether that is what the study would make now.

A record holds its provenance in its metadata, and a folder in a file of its own. Any other output has a
receipt under `<study>/.receipts`, as has a record that was accepted as it is: restored or touched.
A receipt counts only for the very file that it was written for.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from fullgroup.errors import UserError
from fullgroup.models.hub.adapters import require_adapter
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest, file_digest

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
    files: Mapping[str, int] | None = None
    """The size of each file in a folder."""

    @classmethod
    def of(cls, header: Mapping[str, Any]) -> Self:
        return cls(**{name: header.get(name) for name in cls.__dataclass_fields__})  # type: ignore[arg-type]


class Provenance:
    """One look at a study's folder: each file is read once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._stamps: dict[str, list[Stamp]] = {}
        self._contents: dict[str, str] = {}

    def is_finished(self, job: PlannedJob) -> bool:
        return all(Path(path).exists() for path in job.outputs.values()) and self.is_current(job)

    def is_current(self, job: PlannedJob) -> bool:
        """Whether those of the job's outputs that exist are whole, and what it would make of its inputs."""
        return all(self._is_made_by(job, path) for path in job.outputs.values() if Path(path).exists())

    def _is_made_by(self, job: PlannedJob, path: str) -> bool:
        if stamps := self.stamps(path):
            return any(self._fits(stamp, job) for stamp in stamps)
        if self._receipt(path).exists():
            return False
        if job.rule == "download_data":  # its manifest is named by its settings
            return _manifest(path) is not None
        # A run's record is written after its checkpoints, and so stands for them too.
        return path == job.outputs.get("weights") and Path(job.name).exists() and _holds_adapters(Path(path))

    def _fits(self, stamp: Stamp, job: PlannedJob) -> bool:
        if job.goes_by_key and stamp.key != job.key:
            return False
        is_same_chain = stamp.fingerprint in job.fingerprints
        if stamp.inputs is None:
            return is_same_chain
        inputs = self.inputs(job)
        is_same_job = stamp.key in job.keys and inputs.keys() == job.inputs.keys() == stamp.inputs.keys()
        return (is_same_job or is_same_chain) and inputs.items() <= stamp.inputs.items()

    def inputs(self, job: PlannedJob) -> dict[str, str]:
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
                stamp = Stamp.of(receipt)
                if receipt["of"] == _identity(Path(path)) and _is_whole(Path(path), stamp):
                    found.append(stamp)
            if (header := record_header(path) or _manifest(path)) and "fingerprint" in header:
                found.append(Stamp.of(header))
        return self._stamps[path]

    def accept(self, job: PlannedJob, path: str, content: str | None = None) -> None:
        """From now on this output, as it is, counts as what the job makes."""
        inputs = self.inputs(job)
        complete = inputs if len(inputs) == len(job.inputs) else None
        files = _sizes(Path(path)) if Path(path).is_dir() else None
        stamp = Stamp(job.fingerprint, job.key, complete, content or self.content(path), files)
        with suppress(PermissionError):  # somebody else's study can still be looked at
            write_text(self._receipt(path), json.dumps(asdict(stamp) | {"of": _identity(Path(path))}))
        self._stamps[path] = [stamp, *self.stamps(path)]

    def certify(self, job: PlannedJob) -> None:
        """Gives a receipt to each existing output whose provenance does not name this job in full."""
        for path in filter(self._exists, job.outputs.values()):
            full = (s for s in self.stamps(path) if s.key and (s.files or not Path(path).is_dir()))
            if not any(self._fits(stamp, job) for stamp in full):
                self.accept(job, path)

    def _receipt(self, path: str) -> Path:
        if Path(path).is_dir():
            return Path(path, IN_FOLDER)
        return Path(self._root, ".receipts", f"{digest(path.removeprefix(self._root))}.json")


def strike_off(part: Path) -> None:
    """Takes a folder that is to be deleted out of the receipt of the output that holds it."""
    with suppress(FileNotFoundError):
        receipt = json.loads((path := part.with_name(IN_FOLDER)).read_text())
        if files := receipt.get("files"):
            kept = {name: size for name, size in files.items() if not name.startswith(f"{part.name}/")}
            write_text(path, json.dumps(receipt | {"files": kept}))


def record_header(path: str | Path) -> dict[str, Any] | None:
    """None unless the path is a readable record."""
    if not str(path).endswith(".parquet") or not Path(path).is_file():
        return None
    from fullgroup.store.records import read_provenance

    try:
        return read_provenance(path)
    except UserError:
        return None


def _manifest(path: str | Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(Path(path).read_bytes())) if str(path).endswith(".json") else None
    return None


def _identity(path: Path) -> str:
    if path.is_dir():
        return "folder"
    header = record_header(path)
    return digest([header, path.stat().st_size]) if header else file_digest(path)


def _sizes(folder: Path) -> dict[str, int]:
    files = filter(Path.is_file, folder.rglob("[!.]*"))
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in files}


def _is_whole(path: Path, stamp: Stamp) -> bool:
    """Whether a folder has lost none of its files, and no part of one."""
    if stamp.files or not path.is_dir():
        return not stamp.files or stamp.files.items() <= _sizes(path).items()
    # Its receipt lists no files. A run's checkpoints take too long to read, and some may have been cleaned.
    return _holds_adapters(path) or _read_content(path) == stamp.content


def _holds_adapters(folder: Path) -> bool:
    checkpoints = list(folder.glob("step-*"))
    try:
        for checkpoint in checkpoints:
            require_adapter(checkpoint)
    except UserError:
        return False
    return bool(checkpoints) and all((one / "adapter_config.json").is_file() for one in checkpoints)


def _read_content(path: Path) -> str:
    if path.is_dir():
        return digest({name: file_digest(path / name) for name in _sizes(path)})
    if record_header(path):
        from fullgroup.store.records import read_record, rows_digest

        with suppress(UserError):  # the job that reads a damaged record says so
            return rows_digest(read_record(path))
    if manifest := _manifest(path):  # a model's may name the job that wrote it
        return digest({key: value for key, value in manifest.items() if key != "fingerprint"})
    return file_digest(path)
