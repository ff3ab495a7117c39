"""A pack: a study's records with its config, their tags, fingerprints and checksums, in one folder."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from fullgroup.config.policies import PAPERS_POLICY
from fullgroup.errors import UserError
from fullgroup.store.atomic import atomic
from fullgroup.store.fingerprint import digest, file_digest

PACK_FORMAT = 1
MANIFEST = "pack.json"
# Questions, references, evidence and menus are left out: they hold source sequences and users' text.
PACKED_KINDS = frozenset(
    ("outcomes", "choices", "training", "checkpoints", "verdicts", "leakage", "rewards", "heads")
    + ("episodes", "turns", "audit", "episode_rewards", "grid", "mixed_episodes", "clusters")
)


@dataclass(frozen=True)
class Record:
    path: str
    """Below the study's folder, or the pack's."""
    kind: str
    fingerprint: str
    """That of the job which makes it."""
    tags: dict[str, Any]
    model: str | None = None
    """The source of the model that the job ran."""
    sha256: str | None = None


@dataclass(frozen=True)
class Pack:
    folder: Path
    config: dict[str, Any]
    records: list[Record]


class PackSettings(BaseModel):
    config: dict[str, Any]
    records: list[Record]


def write_pack(settings: PackSettings, study: Path, target: Path) -> None:
    """Rows stay as they are, so that a query adds up the same numbers in the same order."""
    from fullgroup.store.own_ids import hide_ids, suites_with_own_ids

    private = suites_with_own_ids(study / record.path for record in settings.records)
    with atomic(target) as folder:
        listed = []
        for record in settings.records:
            (folder / record.path).parent.mkdir(parents=True, exist_ok=True)
            _copy_in(record, study / record.path, folder / record.path)
            hide_ids(folder / record.path, private)
            listed.append(asdict(replace(record, sha256=file_digest(folder / record.path))))
        content = {"config": settings.config, "records": listed}
        header = {"format": PACK_FORMAT, "version": version("fullgroup"), "checksum": digest(content)}
        (folder / MANIFEST).write_text(json.dumps(header | content, indent=1) + "\n", encoding="utf-8")


def _copy_in(record: Record, source: Path, target: Path) -> None:
    """A task's test choices go without each candidate's odds: no table reads them, and they are large."""
    from fullgroup.store.records import iter_rows, read_provenance, write_record
    from fullgroup.store.schemas import KINDS

    if (record.kind, record.tags.get("section"), record.tags.get("split")) != ("choices", "tasks", "test"):
        shutil.copyfile(source, target)
        return
    provenance = {key: value for key, value in read_provenance(source).items() if key != "content"}
    kept = set(KINDS[record.kind].schema.names) - {"probabilities", "mass"}
    write_record(target, record.kind, iter_rows(source, kept), provenance)


def read_pack(folder: Path) -> Pack:
    """Checks every file, and names each one that is missing or damaged."""
    manifest = _read_manifest(folder / MANIFEST)
    records = [Record(**entry) for entry in manifest["records"]]
    if faults := [fault for record in records if (fault := _fault(folder, record))]:
        more = f"\n... and {len(faults) - 20} more" if len(faults) > 20 else ""
        raise UserError("\n".join(faults[:20]) + more)
    for suite in (manifest["config"].get("selection") or {}).get("suites", {}).values():
        if suite.get("grader") != "numeric":  # earlier packs state one for every suite
            suite.pop("tolerance", None)
    return Pack(folder, name_policies(manifest["config"]), records)


def name_policies(config: dict[str, Any]) -> dict[str, Any]:
    """A pack states every key, so one without `policy` is from when there was only the paper's."""
    for section in filter(None, [config.get("selection"), *(config.get("tasks") or {}).values()]):
        section["training"] = {"policy": PAPERS_POLICY} | section.get("training", {})
    return config


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        nested = path.parent / "pack"
        hint = f"did you mean {nested}?" if (nested / MANIFEST).is_file() else "`snakemake pack` writes one"
        raise UserError(f"{path.parent} is not a pack, since it has no {MANIFEST}; {hint}")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = manifest["format"] > PACK_FORMAT
        is_whole = is_newer or manifest["checksum"] == digest({k: manifest[k] for k in ("config", "records")})
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged: {error!r}") from None
    if is_newer:
        raise UserError(
            f"{path} has format {manifest['format']}, and this fullgroup reads up to {PACK_FORMAT}; "
            "upgrade fullgroup"
        )
    if not is_whole:
        raise UserError(f"{path} is damaged or was edited: it does not match its own checksum")
    return manifest


def _fault(folder: Path, record: Record) -> str | None:
    path, parts = folder / record.path, PurePosixPath(record.path).parts
    if parts[:1] != ("records",) or ".." in parts:
        return f"{folder / MANIFEST} lists {record.path}, which is not among the pack's records"
    if not path.is_file():
        return f"the record {path} is missing"
    if file_digest(path) != record.sha256:
        return f"the record {path} is damaged: it does not match its checksum"
    return None
