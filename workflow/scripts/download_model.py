"""Fetches and checks a model, and writes its manifest."""

from fullgroup.models.download import download_model
from fullgroup.store.job import Job


def main(job: Job) -> None:
    download_model(job)
