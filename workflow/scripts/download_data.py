"""Fetches and checks a data set, and writes its manifest."""

from fullgroup.store.data_download import download_data
from fullgroup.store.job import Job


def main(job: Job) -> None:
    download_data(job)
