from pathlib import Path

import pytest
import yaml

import release_study
import studies
from fullgroup.cli.main import main
from fullgroup.pipeline import attempts
from fullgroup.pipeline.estimate import estimates
from fullgroup.pipeline.site import Site
from fullgroup.store.atomic import write_text
from servers import completion, endpoint_study, serve


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(release_study.unpack(tmp_path))
    config = yaml.safe_load(Path("study.yaml").read_text())
    release_study.read_again(studies.plan(config))
    return config


def training(config, **site):
    return [one for one in estimates(studies.plan(config), Site(**site)) if one.job.rule == "train_policy"]


def test_a_benchmark_counts_for_its_job_and_for_another_seed(config):
    (assumed,) = training(config)
    assert assumed.is_finished and not assumed.is_measured
    write_text(Path(benchmark := assumed.job.runtime["benchmark"]), "s\th:m:s\n7200.0\t2:00:00\n")
    config["seeds"] = [0, 1]
    found = [(one.gpu_hours, one.is_measured, one.is_finished) for one in training(config)]
    assert found == [(2, True, True), (pytest.approx(2), True, False)]
    assert [one.gpu_hours for one in training(config, gpus_per_node=0)] == [0, 0]
    attempts.partial_note(benchmark).touch()
    assert not any(one.is_measured for one in training(config))


def test_hours_and_disk_grow_with_the_work(config):
    config["models"]["tiny"]["billions"] = 7
    found = []
    for steps in (10_000, 100_000):
        config["tasks"]["echo"]["arms"]["policy"]["steps"] = steps
        found += training(config)
    assert 5 < found[1].gpu_hours / found[0].gpu_hours < 10
    assert found[1].disk_bytes / found[0].disk_bytes == pytest.approx(10, rel=0.01)


def test_an_update_is_charged_for_what_it_feeds(config):
    arm, hours = config["tasks"]["echo"]["arms"]["policy"], []
    for settings in ({"policy": "mean"}, {"policy": "constrained"}, {"objective": "sft"}):
        arm |= settings | {"steps": 1000}
        hours += [one.hours for one in training(config, gpus_per_node=0)]
    assert hours[0] > hours[1] > hours[2]


def test_the_endpoint_gets_the_calls_that_were_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    asked = []
    with serve(lambda request: (asked.append(request), (200, completion("wait")))[1]) as url:
        Path("study.yaml").write_text(yaml.safe_dump(config := endpoint_study(url)))
        assert (
            main(["estimate", "--configfile", "study.yaml", "--profile", f"{studies.REPO}/profiles/slurm"])
            == 0
        )
        assert not asked and not Path("results").exists()
        plan = studies.plan(config)
        studies.run_here(plan, "results/served/models/served.json")
        asked.clear()
        studies.run_here(plan, "results/served/records/episodes/untrained/served/free.parquet")
    total = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("total")).split()
    assert (total[3], int(total[4])) == ("0.00", len(asked))
