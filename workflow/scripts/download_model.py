"""Fetches and checks a model, and last of all writes the manifest that other jobs depend on."""

from pathlib import Path

from fullgroup.models.engines.checks import ModelUse, check_model
from fullgroup.models.hub.download import DownloadSettings, fetch, require_intact
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import canonical


def main(job: Job[DownloadSettings]) -> None:
    source, revision, origin = job.settings.source, job.settings.revision, job.settings.origin
    if origin == "hub":
        revision = fetch(source, revision, Path(job.folders.models))
    elif origin == "folder":
        require_intact(Path(source).expanduser())
    manifest = {"source": source, "revision": revision, "origin": origin}
    if "use" in job.runtime:
        use = ModelUse.model_validate(job.runtime["use"])
        if answering := check_model(ModelHandle.at(use.model, revision, origin, job.folders.models), use):
            manifest["answered_by"] = answering
    write_text(job.outputs["manifest"], canonical(manifest | {"fingerprint": job.planned.fingerprint}))
