"""The configs in config/ plan what they promise, and the papers' arms and targets run on the tiny model."""

import contextlib
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

import studies
import tiny_study
from fullgroup.analysis.catalog import FIGURES, TABLES
from fullgroup.config.load import validate
from fullgroup.pipeline import estimate, resources
from fullgroup.pipeline.workload import Workloads


def shipped(*names):
    config = {}
    for name in names:
        update_config(config, yaml.safe_load((studies.REPO / f"config/{name}.yaml").read_text()))
    return json.loads(json.dumps(config))  # so that YAML's anchors no longer share objects


@pytest.fixture(scope="module")
def paper():
    return studies.plan(shipped("paper"))


def made(plan, rule):
    return {Path(job.name).stem for job in plan.jobs.values() if job.rule == rule}


def test_the_paper_config_has_every_table_and_figure(paper):
    expected = {name for name, table in TABLES.items() if table.section != "tasks"}
    absent = {"selection_grid", "dining_grid", "selection_heads", "dining_heads", "on_demand_calls"}
    assert made(paper, "table") == expected - absent
    assert made(paper, "figure") == {name for name in FIGURES if not name.startswith("task")}
    assert paper.config.seeds == [0, 1, 2]


def test_every_job_fits_the_gpus_that_it_asks_for(paper):
    site = resources.Site()
    for job in (job for job in paper.jobs.values() if job.loads_weights):
        shared_over = 1 if job.work.kind == "training" else resources.gpus(job, site)
        assert resources.gpu_memory_gb(job) <= 80 * shared_over, job.name


def test_each_trial_of_an_update_or_a_round_fits_its_first_try(paper):
    site, loads = resources.Site(), Workloads(paper)
    trials = [job for job in paper.jobs.values() if job.rule == "preflight_model" and job.loads_weights]
    trials = [job for job in trials if job.settings["script"] in ("train_philosopher", "play_episodes")]
    assert any("qwen3_14b/train" in job.name for job in trials)
    for job in trials:
        load = loads.of(replace(job, rule=job.settings["script"], settings=job.settings["settings"]))
        assert estimate.seconds(paper, job, load, site) < 30 * resources.request(job, site)["runtime"], (
            job.name
        )


def test_the_paper_study_writes_fewer_than_20000_files(paper):
    """Each job is given its whole time limit, in which it saves one batch of answers at every interval."""
    from fullgroup.training.checkpoints import checkpoint_steps

    files = 0
    for job in paper.jobs.values():
        # Each output with Snakemake's note on it, the benchmark, our log and SLURM's.
        files += 2 * len(job.outputs) + 3
        if job.rule.startswith("train_"):
            arm = job.settings["arm"]
            steps = sum(stage["steps"] for stage in arm.get("curriculum", [])) or arm.get("steps")
            steps = steps or arm.get("epochs", 0) * -(-(arm.get("train_questions") or 2002) // 16)
            # An adapter is a folder of two files, and its sweep's answers a folder with one.
            files += 5 * len(checkpoint_steps(steps, arm.get("checkpoint_every", 1)))
        elif job.work.kind == "inference":
            files += resources.request(job, resources.Site())["runtime"] / job.compute.save_minutes
    assert files < 20_000


def test_the_first_run_on_a_gpu_takes_about_two_hours_of_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan, site = studies.plan(shipped("gpu")), resources.Site(gpu_memory_gb=24)
    assert 1.5 < sum(one.gpu_hours for one in estimate.estimates(plan, site)) < 2.5
    assert max(resources.gpus(job, site) for job in plan.jobs.values()) == 1


def test_closed_models_are_added_on_top(paper):
    both = studies.plan(shipped("paper", "closed"))
    added = [job for name, job in both.jobs.items() if name not in paper.jobs and job.rule == "play_episodes"]
    assert sorted(job.tags["agent"] for job in added) == ["claude", "gemini", "gpt", "grok"]
    trained = [job for job in paper.jobs.values() if job.rule.startswith("train_")]
    assert all(both.jobs[job.name].fingerprint == job.fingerprint for job in trained)


def trained(plan):
    """The language models' arms."""
    jobs = (job for job in plan.jobs.values() if "train_" in job.rule and not job.rule.endswith("head"))
    return {job.settings["name"]: job.settings["arm"] for job in jobs}


def test_the_cpu_studys_arms_are_among_those_tried_on_dev():
    tried = trained(studies.plan(shipped("cpu", "cpu_tuning")))
    untuned = ("fgpo_bases", "natural_welfare", "natural_paper", "full_welfare_curriculum")
    for name, arm in trained(studies.plan(shipped("cpu"))).items():
        assert arm in tried.values() or name in untuned, name


@pytest.mark.parametrize(("task", "count"), [("clinc150", 5), ("llmrouter", 4)])
def test_a_tasks_arms_are_among_those_tried_on_dev(task, count):
    tried = trained(studies.plan(shipped("tasks", "tasks_tuning"))).values()
    arms = {name: arm for name, arm in trained(studies.plan(shipped("tasks"))).items() if task in name}
    assert len(arms) == count
    for name, arm in arms.items():
        # Its updates follow from the times of the tuning runs.
        assert (arm | {"steps": 64} if name.startswith("llmrouter_sft") else arm) in tried, name


def test_the_task_study_gives_both_sides_the_budget_that_its_titles_name():
    tasks = validate(shipped("tasks")).tasks
    for name, size in (("nlupp4", 4), ("nlupp16", 16), ("nlupp64", 64), ("nlupp", 256)):
        assert 2 ** len(tasks[name].labels) == size
        for title in ("equal time", "equal time, small groups", "equal reward calls"):
            exact, sampled = (tasks[name].arms[arm] for arm in tasks[name].comparisons[title])
            assert (exact.steps, exact.batch_size, exact.imitation_weight) == (
                sampled.steps,
                sampled.batch_size,
                0,
            )
        visits = exact.steps * exact.batch_size
        assert (exact.train_questions or visits) * size == visits * sampled.group_size


def test_the_estimators_differ_in_their_objective_alone():
    config, own = validate(shipped("estimators")), {"objective", "group_size", "k", "sft_target"}
    assert len(config.seeds) == 10
    for task in config.tasks.values():
        assert len({str(arm.model_dump(exclude=own)) for arm in task.arms.values()}) == 1
        assert {side for pair in task.comparisons.values() for side in pair} == task.arms.keys()


def test_null_removes_a_task():
    config = shipped("tasks")
    whole = validate(config).tasks
    config["tasks"]["clinc150"] = None
    assert validate(config).tasks == {name: task for name, task in whole.items() if name != "clinc150"}


@pytest.mark.parametrize(("study", "sections"), [("cpu", ["selection", "dining"]), ("tasks", ["task"])])
def test_tuning_reads_no_test_outcome_or_episode(study, sections):
    plan = studies.plan(shipped(study, f"{study}_tuning"))
    needed = [f"{plan.root}/tables/{section}_grid.md" for section in sections]
    for path in needed:
        inputs = plan.job(path).inputs.values() if path in plan.makers else []
        needed += {name for names in inputs for name in names} - set(needed)
    assert any("/dev" in path for path in needed)
    assert [path for path in needed if "/test" in path] == []


@pytest.mark.slow
@pytest.mark.parametrize(("arguments", "study"), [([], "demo"), (["paper"], "paper"), (["cpu"], "cpu")])
def test_snakemake_plans_it_and_the_demo_leaks_into_no_other(tmp_path, arguments, study):
    (tmp_path / "config").symlink_to(studies.REPO / "config")
    command = [sys.executable, "-m", "snakemake", "--snakefile", studies.REPO / "Snakefile", "--dry-run"]
    command += [part for name in arguments for part in ("--configfile", f"config/{name}.yaml")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    text = done.stdout + done.stderr
    assert done.returncode == 0, text[-3000:]
    assert f"results/{study}/report.html" in text
    assert ("questions/starter.parquet" in text) == (study == "demo")


def shrunk(config, model):
    """The same arms, reasoners, libraries and agents, on the tiny model and the starter corpus."""
    selection, dining = config["selection"], config["dining"]
    config |= {"seeds": [0], "stats": {"resamples": 100}, "compute": {}}
    config["models"] = {name: {"source": str(model)} for name in config["models"]}
    small = tiny_study.config(model)["selection"]
    selection |= {key: small[key] for key in ("families", "suites", "tools")}
    selection["tools"]["motifs"] = {"matrices": ["MA0139.2"]}
    selection["suites"]["starter"]["questions"] = {"train": 6, "dev": 2, "test": 4}
    for reasoner in selection["reasoners"].values():
        reasoner |= {"max_tokens": 2, "bases": 8}
    selection["reasoners"][selection["reasoner"]]["answer"] = "text"
    selection["training"] |= {"epochs": 1, "bases": 8, "batch_size": 3}
    for arm in selection["arms"].values():
        arm |= {key: 2 for key in ("steps", "batch_size") if key in arm}
    games = {"philosophers": [2, 3], "rounds": [2, 3], "episodes": 3}
    dining |= {"protocol": {"reply_tokens": 2}, "model_protocols": {}, "audit": games}
    dining["evaluation"] |= {
        "free": games,
        "menu": games,
        "sweep": games | {"philosophers": [2], "rounds": [2]},
    }
    dining["untrained"] = {name: {} for name in dining["untrained"]}
    for arm in dining["arms"].values():
        arm |= {
            "steps": 2,
            "groups": 1,
            "group_size": 2,
            "philosophers": [2],
            "rounds": 2,
            "branch_episodes": 9,
        }
        arm["evaluation"] = {key: value for key, value in arm.get("evaluation", {}).items() if key == "modes"}
        for stage in arm.get("curriculum", []):
            stage |= {"steps": 1, "rounds": 2}
    return config


@pytest.mark.slow
def test_the_papers_arms_and_targets_run_on_the_tiny_model(paper, tiny_model, tmp_path):
    with contextlib.chdir(tmp_path):
        plan = studies.plan(shrunk(shipped("paper"), tiny_model))
        shown = [[path for path in each.targets if "/seed" not in path] for each in (plan, paper)]
        assert shown[0] == shown[1]
        studies.run_here(plan)
        shown = Path("results/paper/tables/selection_accuracy.csv").read_text()
        assert all(f",{arm}," in shown for arm in paper.config.selection.arms)
        for table in Path("results/paper/tables").glob("*.csv"):
            assert len(table.read_text().splitlines()) > 1 or table.stem == "leakage", table.name
