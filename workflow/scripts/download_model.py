"""Fetches and checks a model, and writes its manifest."""

from fullgroup.models.hub.download import download_model
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    download_model(job)
