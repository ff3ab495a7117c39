"""Fetches a model from the hub, and verifies its files."""

import logging
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from fullgroup.errors import UserError
from fullgroup.models.hub.files import VERIFIED, find_damage, is_whole, local_files, model_files
from fullgroup.store.atomic import is_disk_full, sync, write_text
from fullgroup.store.fingerprint import canonical, file_digest
from fullgroup.store.lock import locked

log = logging.getLogger(__name__)


class DownloadSettings(BaseModel):
    source: str
    revision: str
    origin: Literal["hub", "folder", "endpoint"]


def require_intact(folder: Path) -> None:
    """For a model in a folder of the user's."""
    for name in local_files(folder):
        if damage := find_damage(folder / name):
            raise UserError(f"{folder / name} is damaged ({damage}); copy it again")


def restore_weights(manifest: Path, models: Path) -> None:
    """Fetches the commit that a finished download's manifest names, unless it is there."""
    download = DownloadSettings.model_validate_json(manifest.read_text())
    if download.origin == "hub":
        fetch(download.source, download.revision, models)


def pinned_folder(source: str, revision: str, models: Path) -> Path:
    """Where a download is, once there is one."""
    pin = _pin(home := models.expanduser() / source, revision)
    return home / (pin.read_text().strip() if pin.exists() else revision)


def _pin(home: Path, revision: str) -> Path:
    return home / "refs" / quote(revision, safe="")


def fetch(source: str, revision: str, models: Path) -> str:
    """Fills `models/source/commit`, and returns the commit. A whole download needs no network."""
    pin = _pin(home := models.expanduser() / source, revision)
    if pin.exists():
        revision = pin.read_text().strip()
    if is_whole(home / revision):
        return revision
    from huggingface_hub import HfApi

    with _explained(source, revision):
        info = HfApi().model_info(source, revision=revision, files_metadata=True, timeout=60)
        commit = revision if re.fullmatch("[0-9a-f]{40}", revision) else str(info.sha)
        with locked(home):  # studies share the folder
            if commit != revision:
                write_text(pin, commit)
            if not is_whole(home / commit):
                _fetch_files(source, commit, {f.rfilename: f for f in info.siblings or ()}, home / commit)
    return commit


def _fetch_files(source: str, commit: str, listing: dict[str, Any], folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    # Not as a snapshot, which lists the commit's tree again. Some mirrors do not serve that.
    download = partial(hf_hub_download, source, revision=commit, local_dir=folder)

    def get(*names: str) -> Path:
        """The first file's path. The hub's client checks no content, and trusts a file that it has left."""
        for again in (False, True):
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(download, names))
            found = {name: _damage(folder / name, listing[name]) for name in names}
            if not (damaged := {name: damage for name, damage in found.items() if damage}):
                return folder / names[0]
            for name, damage in damaged.items():
                (folder / name).unlink()
                if not again:
                    log.warning("%s is damaged (%s); fetching it again", folder / name, damage)
        raise UserError(f"{name} of {source} arrived damaged twice ({damage}); run again later")

    names = model_files(source, listing, get)
    log.info("fetching %d files of %s", len(names), source)
    get(*names)
    sync(folder)
    write_text(folder / VERIFIED, canonical({name: (folder / name).stat().st_size for name in names}))


def _damage(path: Path, listed: Any) -> str | None:
    """Mirrors of the hub may give neither sizes nor checksums."""
    if listed.size is not None and path.stat().st_size != listed.size:
        return f"it has {path.stat().st_size:,} of {listed.size:,} bytes"
    if listed.lfs and file_digest(path) != listed.lfs.sha256:
        return "its checksum is not the hub's"
    return find_damage(path)


@contextmanager
def _explained(source: str, revision: str) -> Iterator[None]:
    import httpx
    from huggingface_hub import errors

    login = "log in with `hf auth login`, or export HF_TOKEN"
    try:
        yield
    except errors.GatedRepoError:
        raise UserError(f"{source} is gated: accept its terms on its hub page, then {login}") from None
    except errors.RevisionNotFoundError:
        raise UserError(f"{source} has no revision {revision!r} on the hub") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UserError(
            f"{source} is neither a folder here nor a model on the hub; check the name, "
            f"and if the model is private, {login}"
        ) from None
    except (httpx.HTTPError, OSError) as error:
        if is_disk_full(error) or isinstance(error, PermissionError):
            raise
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UserError(
            f"cannot fetch {source} from the hub ({cause}); "
            "run `snakemake download` on a machine with internet access"
        ) from None
