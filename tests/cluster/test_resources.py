import shutil
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import studies
import tiny_study
from fullgroup.errors import UserError
from fullgroup.pipeline.estimate import estimates
from fullgroup.pipeline.resources import billions, gpu_memory_gb, gpus, request
from fullgroup.pipeline.site import Site
from fullgroup.store.atomic import write_text
from servers import endpoint_study


@cache
def jobs(size, **compute):
    config = tiny_study.config("lab/model")
    config["models"]["tiny"]["billions"] = size
    config["selection"]["arms"]["trl"] = tiny_study.TRL_ARM
    config["compute"] |= compute
    return list(studies.plan(config).jobs.values())


def first(planned, rule, arm=None):
    return next(job for job in planned if job.rule == rule and arm in (None, job.tags.get("arm")))


def test_only_jobs_that_load_weights_take_a_gpu():
    site = Site(slurm_partition="cpu", gpu_partition="gpu", gpu_type="h100", slurm_extra="--nice")
    for job in [*jobs(7), *studies.plan(endpoint_study("http://127.0.0.1")).jobs.values()]:
        asked = request(job, site)
        loads = "tiny.json" in str(job.inputs.get("model")) and job.rule != "export_adapter"
        expected = (1, "h100", "gpu") if loads else (None, None, "cpu")
        assert (asked["gpu"], asked["gpu_model"], asked["slurm_partition"]) == expected, job.name
        assert asked["slurm_extra"] == "--signal=URG@180 --nice"
        assert request(job, Site(gpus_per_node=0))["gpu"] is None


@pytest.mark.parametrize(("size", "memory", "count"), [(14, 80, 1), (14, 24, 2), (32, 80, 2), (70, 80, 4)])
def test_a_large_model_answers_on_several_gpus(size, memory, count):
    assert gpus(first(jobs(size), "enumerate_outcomes"), Site(gpu_memory_gb=memory)) == count


def test_training_takes_a_gpu_for_each_process_and_room_for_vllm():
    planned = jobs(14, processes=2, threads=4)
    menu, trl = first(planned, "train_selector", "fgpo"), first(planned, "train_selector", "trl")
    asked = request(menu, Site())
    assert (asked["gpu"], asked["cpus_per_task"]) == (2, 8)
    assert Site().constant().items() >= {"tasks_per_gpu": 0, "nodes": 1}.items()
    assert gpu_memory_gb(trl) - gpu_memory_gb(menu) == pytest.approx(28)


def test_memory_and_time_follow_the_models_size():
    small, large = (request(first(jobs(size), "sweep_selector"), Site()) for size in (1, 14))
    assert large["mem_mb"] > 28_000 > small["mem_mb"]
    assert large["runtime"] > small["runtime"]


def test_a_models_size_is_that_of_its_files(tiny_model):
    from transformers import AutoModelForCausalLM

    config = tiny_study.config(tiny_model)
    config["models"]["tiny"]["billions"] = 1e-9
    job = first(studies.plan(config).jobs.values(), "train_selector")
    assert billions(job) == AutoModelForCausalLM.from_pretrained(tiny_model).num_parameters() / 1e9
    assert request(job, Site(gpus_per_node=0))["mem_mb"] <= 8000


def test_a_hub_models_size_is_known_once_it_is_downloaded(tiny_model, tmp_path):
    config = tiny_study.config("lab/model") | {"folders": {"models": str(tmp_path)}}
    del config["models"]["tiny"]["billions"]
    plan = studies.plan(config)
    with pytest.raises(UserError, match="snakemake download"):
        estimates(plan, Site())
    shutil.copytree(tiny_model, tmp_path / "lab/model/abc")
    write_text(tmp_path / "lab/model/refs/main", "abc")
    assert 0 < billions(first(plan.jobs.values(), "train_selector")) < 0.01


@given(st.integers(1, 5000), st.integers(1, 50))
def test_time_grows_with_each_try_up_to_the_sites_limit(limit, attempt):
    job, site = first(jobs(8), "train_philosopher"), Site(max_runtime=limit)
    now, later = (request(job, site, n)["runtime"] for n in (attempt, attempt + 1))
    assert 1 <= now <= later <= limit
    assert later > now or now == limit


@pytest.mark.parametrize(("written", "minutes"), [(90, 90), ("90", 90), ("'12h'", 720), ("2d", 2880)])
def test_max_runtime_is_minutes_or_a_time(written, minutes):
    assert Site.of({"max_runtime": written}).max_runtime == minutes


@pytest.mark.parametrize("site", [{"max_runtime": "soon"}, {"max_runtime": 0}, {"gpu_memory_gb": "80GB"}])
def test_a_wrong_site_value_is_named(site):
    with pytest.raises(UserError, match=f"the profile's {next(iter(site))} must be"):
        Site.of(site)


def test_keys_for_gpu_jobs_leave_the_others_alone():
    site = Site.of({"qos": "normal", "gpu_qos": "gpu", "gpu_constraint": "ib", "gpu_type": "a100-80g"})
    large, small = (request(first(jobs(7), rule), site) for rule in ("train_selector", "build_questions"))
    assert (large["qos"], large["constraint"], small["qos"], small["constraint"]) == (
        "gpu",
        "ib",
        "normal",
        None,
    )
    assert "--gpus-per-node=a100-80g:1" in large["slurm_extra"] and "gpus" not in small["slurm_extra"]


@pytest.mark.parametrize(
    ("site", "remedy"),
    [
        ({"slurm_extra": "'--qos=high'"}, "set `qos`"),
        ({"gpu_extra": "-C ib"}, "set `constraint`"),
        ({"gpu_partiton": "gpu"}, "did you mean 'gpu_partition'"),
    ],
)
def test_a_site_key_that_the_executor_would_refuse_or_ignore_is_named(site, remedy):
    with pytest.raises(UserError, match=remedy):
        Site.of(site)
