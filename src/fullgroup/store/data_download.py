"""Fetches data by URL and checksum, or from the hub."""

import logging
import shutil
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from fullgroup.errors import UserError
from fullgroup.store.atomic import is_disk_full
from fullgroup.store.fingerprint import file_digest

log = logging.getLogger(__name__)


def download_url(url: str, sha256: str, downloads: Path, mirror: str | None) -> Path:
    import pooch

    def fetch(url: str, temporary: str, _: object) -> None:
        if mirror and (copy := _find_in_mirror(Path(mirror).expanduser(), sha256)):
            log.info("taking %s from %s", url, copy)
            shutil.copyfile(copy, temporary)
        else:
            pooch.HTTPDownloader(timeout=60)(url, temporary, None)
        # Pooch's own message would name neither the address nor the config.
        if (found := file_digest(Path(temporary))) != sha256:
            raise UserError(f"{url} has the SHA-256 {found}, and the config expects {sha256}")

    path = downloads / sha256 / (PurePosixPath(urlsplit(url).path).name or "data")
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=fetch)
    except OSError as error:
        if is_disk_full(error) or isinstance(error, PermissionError):
            raise
        raise UserError(
            f"cannot download {url}: {error}; without a network, put the file in `folders.mirror`"
        ) from None
    return path


def _find_in_mirror(mirror: Path, sha256: str) -> Path | None:
    if not mirror.is_dir():
        raise UserError(f"folders.mirror is {mirror}, which is not a folder")
    files = sorted(filter(Path.is_file, mirror.rglob("*")), key=lambda file: file.stat().st_size)
    return next((file for file in files if file_digest(file) == sha256), None)


def download_from_hub(name: str, revision: str, patterns: list[str], downloads: Path) -> Path:
    from huggingface_hub import HfApi, snapshot_download

    try:
        # Asked first, because without a network snapshot_download accepts an unfinished folder.
        commit = HfApi().dataset_info(name, revision=revision).sha
        folder = downloads / name / str(commit)
        snapshot_download(
            name, repo_type="dataset", revision=commit, allow_patterns=patterns, local_dir=folder
        )
    except Exception as error:
        if is_disk_full(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"cannot download the data set {name} at {revision}: {cause}; "
            "without a network, copy its folder here and give it as `path`"
        ) from None
    if not folder.is_dir():
        raise UserError(f"no file of the data set {name} matches {', '.join(patterns)}; set `files`")
    return folder
