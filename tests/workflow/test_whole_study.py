"""Both studies through the real Snakemake, and then what it runs after a change."""

import copy
import csv
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import studies
import tiny_study
from fullgroup.store.records import read_rows
from tiny_study import ANALYSIS, BELOW_A_TOOL, PHILOSOPHER, SELECTOR

pytestmark = pytest.mark.slow


class Checkout:
    """A copy of the project, so that tests can edit its code, with one finished study in it."""

    def __init__(self, folder, model):
        self.folder, self._env = folder, {"PYTHONPATH": str(folder / "src")}
        self._config = tiny_study.config(model)
        self._config["selection"]["arms"]["grpo"]["reward"] = "differential"
        skipped = shutil.ignore_patterns("__pycache__", "downloads")
        for part in ("src", "workflow", "config", "profiles", "resources/corpus", "resources/prompts"):
            shutil.copytree(studies.REPO / part, folder / part, ignore=skipped)
        shutil.copy(studies.REPO / "code.lock", folder)
        self.first_run = self.run().stdout

    @property
    def config(self):
        return copy.deepcopy(self._config)

    def run(self, *arguments, config=None, snakefile="workflow/Snakefile"):
        return studies.snakemake(
            self.folder,
            config or self._config,
            *arguments,
            env=self._env,
            snakefile=snakefile,
        )

    def planned(self, config=None, *arguments):
        """The (rule, first output) of every job that would run. `fullgroup status` must count as many."""
        text = self.run("--dry-run", *arguments, config=config).stdout
        jobs = re.findall(r"rule (\w+):\n(?:    input: .*\n)?    output: results/tiny/([^,\n]+)", text)
        assert jobs or "Nothing to be done" in text, text
        command = [Path(sys.executable).with_name("fullgroup"), "status", "--configfile", "study.yaml"]
        status = subprocess.check_output(command, cwd=self.folder, env=os.environ | self._env, text=True)
        finished, every = map(int, re.search(r"(\d+) of (\d+) jobs finished", status).groups())
        assert every - finished == len(jobs), status
        return jobs

    @contextmanager
    def edited(self, name, old, new):
        path = self.folder / "src/fullgroup" / name
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))
        try:
            yield
        finally:
            path.write_text(text)

    def table(self, name):
        with (self.folder / f"results/tiny/tables/{name}.csv").open() as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, tiny_model):
    return Checkout(tmp_path_factory.mktemp("a checkout"), tiny_model)


def rules(jobs):
    return {rule for rule, _ in jobs}


def outputs(jobs, rule):
    return sorted(output.removesuffix(".parquet") for name, output in jobs if name == rule)


def test_the_run_ends_with_the_main_tables(checkout):
    accuracy = {row["method"]: row for row in checkout.table("selection_accuracy")}
    assert {"no_tools", "random", "all_tools", "best_fixed", "grpo", "fgpo", "oracle"} <= accuracy.keys()
    outcomes = read_rows(checkout.folder.glob("results/tiny/records/outcomes/**/test-*.parquet"))
    for method, subset in (("no_tools", 0), ("all_tools", 3)):
        right = [row["correct"] for row in outcomes if row["subset"] == subset]
        assert float(accuracy[method]["accuracy"]) == sum(right) / len(right)
    assert {"best_table", "grpo_paper", "full_welfare"} <= {
        row["agent"] for row in checkout.table("dining_results")
    }
    ending = checkout.first_run.rpartition("steps (100%) done")[2]
    assert "best_fixed" in ending and "full_welfare" in ending and "report.html" in ending


def test_a_second_run_has_nothing_to_do(checkout):
    assert "Nothing to be done" in checkout.run().stdout


def test_times_comments_key_order_spelling_and_resources_re_run_nothing(checkout):
    def reversed_keys(value):
        return (
            {key: reversed_keys(value[key]) for key in reversed(value)} if isinstance(value, dict) else value
        )

    for part in ("src", "workflow", "config", "profiles", "resources"):
        for path in (checkout.folder / part).rglob("*"):
            os.utime(path)
    config = reversed_keys(checkout.config)
    config["selection"]["training"] |= {"learning_rate": "1e-2"}
    config["compute"] = {
        "token_budget": 64,
        "micro_batch": 1,
        "processes": 2,
        "save_minutes": 1,
        "threads": 2,
    }
    config["folders"] = {"work": "elsewhere", "cache": "shared cache", "models": "weights"}
    config["models"]["tiny"]["billions"] = 7
    resources = ["--set-resources", "train_selector:mem_mb=123", "train_selector:slurm_partition=other"]
    with checkout.edited("training/objectives.py", '"""Losses', '# A comment.\n"""Other losses'):
        assert checkout.planned(config, *resources) == []


def test_a_new_seed_trains_only_itself(checkout):
    jobs = checkout.planned(checkout.config | {"seeds": [0, 1]})
    assert rules(jobs) == SELECTOR | PHILOSOPHER | ANALYSIS | {"choose_baselines"}
    assert all("seed1" in output for rule, output in jobs if rule in SELECTOR | PHILOSOPHER)


def test_a_new_audit_retrains_nothing_and_hides_no_change_below_training(checkout):
    config = checkout.config
    config["dining"]["audit"]["episodes"] = 60
    config["dining"]["evaluation"]["menu"]["episodes"] = 30
    expected = {"audit_reward", "play_episodes", "evaluate_philosopher"}
    assert rules(checkout.planned(config)) == expected | ANALYSIS


def test_a_rule_of_the_users_takes_an_adapter_that_loads_from_anywhere(checkout, tmp_path, monkeypatch):
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoTokenizer

    (checkout.folder / "Mine").write_text(
        'include: "workflow/Snakefile"\n'
        "rule deploy:\n"
        '    input: "results/tiny/adapters/fgpo/seed0"\n'
        '    output: directory("deployed")\n'
        '    shell: "cp -r {input} {output}"\n'
    )
    assert "1 of 1 steps (100%) done" in checkout.run("deploy", snakefile="Mine").stdout
    moved = shutil.move(checkout.folder / "deployed", tmp_path)
    monkeypatch.chdir(tmp_path)
    weights = AutoPeftModelForCausalLM.from_pretrained(moved).state_dict()
    assert any(value.any() for name, value in weights.items() if "lora_B" in name)
    assert AutoTokenizer.from_pretrained(moved).chat_template


def test_a_deleted_table_is_one_job(checkout):
    table = checkout.folder / "results/tiny/tables/selection_accuracy.md"
    before = table.read_bytes()
    table.unlink()
    assert "1 of 1 steps (100%) done" in checkout.run("results/tiny/tables/selection_accuracy.md").stdout
    assert table.read_bytes() == before
    checkout.run()


@pytest.mark.parametrize("is_cut", [False, True])
def test_an_adapter_that_lost_its_weights_is_one_job(checkout, is_cut):
    weights = checkout.folder / "results/tiny/adapters/fgpo/seed0/adapter_model.safetensors"
    before = weights.read_bytes()
    weights.unlink()
    if is_cut:
        weights.write_bytes(before[:-100])
    assert checkout.planned() == [("export_adapter", "adapters/fgpo/seed0")]
    checkout.run()
    assert weights.read_bytes() == before


def test_a_removed_arm_leaves_the_tables_and_runs_no_model(checkout):
    config = checkout.config
    config["selection"]["arms"]["grpo"] = None
    assert rules(checkout.planned(config)) == ANALYSIS
    checkout.run("results/tiny/tables/selection_accuracy.csv", config=config)
    assert "grpo" not in {row["method"] for row in checkout.table("selection_accuracy")}


# The rest leave the study out of date, so they come last.

DEV_TABLE = "results/tiny/records/outcomes/real/tiny/main/starter/dev-0.parquet"


def new_model_calls(checkout, config=None):
    """Rebuilds the dev outcomes, and counts the answers that were computed for it."""

    def cached():
        batches = Path(checkout.folder, "results/tiny/cache").glob("*/*.parquet")
        return Counter(
            (path.parent, key) for path in batches for key in pq.read_table(path)["key"].to_pylist()
        )

    before = cached()
    checkout.run(DEV_TABLE, config=config)
    # Jobs that ran side by side before this may each have cached one value.
    after = cached()
    assert all(after[answer] == 1 for answer in after - before)
    return (after - before).total()


def test_a_readers_code_re_runs_the_reading_and_no_model(checkout):
    answers = checkout.folder / DEV_TABLE
    before = answers.stat().st_ino
    with checkout.edited(
        "selection/suites/sources.py", "    files = ", "    source.model_dump()\n    files = "
    ):
        checkout.run(DEV_TABLE)
        logs = {
            log.parent.name: log.read_text()
            for log in checkout.folder.glob("results/tiny/logs/*/*starter*.log")
        }
    checkout.run(DEV_TABLE)
    assert "stay as they were" not in logs["build_questions"]
    assert "stay as they were" in logs["run_tool"] and answers.stat().st_ino == before


def test_an_edited_tool_re_runs_alone_and_only_changed_prompts_are_answered(checkout):
    with checkout.edited(
        "selection/tools/expert.py", "Finding(", "(lambda text, *a, **k: Finding(text + '!', *a, **k))("
    ):
        jobs = checkout.planned()
        assert rules(jobs) == SELECTOR | ANALYSIS | BELOW_A_TOOL
        assert outputs(jobs, "run_tool") == ["records/evidence/starter/expert"]
        assert not any("grpo_paper" in output or "full_welfare" in output for _, output in jobs)
        assert new_model_calls(checkout) == 6 * 2
    checkout.run(DEV_TABLE)


def test_one_more_tool_pays_for_the_new_subsets_only(checkout):
    config = checkout.config
    config["selection"]["library"].append("homology")
    jobs = checkout.planned(config)
    assert rules(jobs) == SELECTOR | ANALYSIS | BELOW_A_TOOL
    assert outputs(jobs, "run_tool") == ["records/evidence/starter/homology"]
    assert new_model_calls(checkout, config) == 6 * 4
