import csv
from pathlib import Path

import pytest

import studies
import tiny_encoders
from fullgroup.store.records import read_rows


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny_encoders.save(tmp_path_factory.mktemp("bert"))


class HeadStudy:
    """One task, `t`, in the working directory, whose jobs run in this process."""

    def __init__(self, encoder):
        self.model, self.task = {"source": str(encoder)}, {"path": "data.csv", "tfidf": False}
        self.write(["prompt", "label"], tiny_encoders.requests(30))

    def write(self, header, rows):
        with Path("data.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def plan(self, study="s", compute=None, **arms):
        training = {"model": "m", "policy": "head"}
        task = self.task | {"training": training, "arms": arms}
        config = {"study": study, "models": {"m": self.model}, "tasks": {"t": task}}
        return studies.plan(config | {"folders": {"cache": "cache"}, "compute": compute or {}})

    def train(self, study="s", **arm):
        """The folder of the arm `a`."""
        studies.run_here(self.plan(study, a=arm), folder := f"results/{study}/adapters/a/seed0")
        return Path(folder)

    def rows(self, record, study="s"):
        return read_rows([f"results/{study}/records/{record}.parquet"])


@pytest.fixture
def study(tmp_path, monkeypatch, bert):
    monkeypatch.chdir(tmp_path)
    return HeadStudy(bert)
