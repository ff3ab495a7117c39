"""Fetches and checks a data set, and writes its manifest."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.data_download import download_data


def main(job: PlannedJob) -> None:
    download_data(job)
