"""Fetches and checks a data set, and writes the manifest that other jobs depend on."""

import json
from pathlib import Path

from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import write_text
from fullgroup.store.data_download import download_from_hub, download_url
from fullgroup.store.data_files import Download, local_files
from fullgroup.store.fingerprint import file_digest


def main(job: Job[Download]) -> None:
    source, downloads = job.settings, Path(job.folders.downloads).expanduser()
    if source.url:
        path = download_url(source.url, source.sha256.lower(), downloads, job.folders.mirror)
        folder, files = path.parent, {path.name: path}
    else:
        folder = download_from_hub(source.hub, source.revision, source.files, downloads)
        files = local_files(str(folder), source.files)
    checksums = {name: file_digest(path) for name, path in files.items()}
    manifest = source.model_dump(exclude_unset=True) | {"folder": str(folder), "checksums": checksums}
    write_text(job.outputs["manifest"], json.dumps(manifest))
