import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import studies
import tiny_study
from fullgroup.config.load import validate
from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.store.records import read_rows
from fullgroup.training.grids import grid_rows
from fullgroup.training.settings import GridSettings


def with_arm(**arm):
    return {"models": {"m": {"source": "lab/m"}}, "dining": {"training": {"model": "m"}, "arms": {"a": arm}}}


@given(st.permutations(["1e-3", 0.01, 1]), st.permutations([4, 8]))
def test_points_are_every_combination_in_one_order(rates, ranks):
    arm = MenuTraining(lora_rank=ranks, learning_rate=rates, seeds=[1, 2])
    points = arm.points("a")
    assert next(iter(points)) == "a+learning_rate~0.001+lora_rank~4"
    assert [(p.learning_rate, p.lora_rank) for p in points.values()] == [
        (r, k) for r in (0.001, 0.01, 1) for k in (4, 8)
    ]
    assert MenuTraining(**arm.model_dump(mode="json")) == arm


def test_a_list_that_is_one_value_makes_no_grid_and_an_arm_overrides_the_defaults():
    config = with_arm(philosophers=[3, 5], steps=4)
    config["dining"]["training"] |= {"steps": [1, 2], "learning_rate": [0.1, 0.2]}
    assert validate(config).dining.arms["a"].grid == {"learning_rate": [0.1, 0.2]}


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({"learning_rate": []}, "a.learning_rate: a grid needs"),
        ({"learning_rate": [0.1, -1]}, "a.learning_rate: input should be greater than 0, got -1"),
        ({"learning_rate": [0.001, "1e-3"]}, "listed twice"),
        ({"learning_rate": [[0.1]]}, "not of lists"),
        ({"reward": ["paper", "welfare"]}, "add an arm for each"),
        ({"grid": {"learning_rat": [1]}}, "did you mean 'learning_rate'"),
        ({"steps": list(range(1, 100_000))}, "the limit is 64"),
    ],
)
def test_a_wrong_grid_is_named(arm, cause):
    with pytest.raises(UserError, match=cause):
        validate(with_arm(**arm))


def test_the_mean_over_seeds_picks_and_then_the_mean_over_checkpoints():
    runs = {"lucky": [[0.9], [0.1]], "late": [[0.0, 0.6], [0.0, 0.6]], "steady": [[0.5, 0.6], [0.5, 0.6]]}
    rows = [
        {"arm": point, "dev_score": score, "selected": score == max(run)}
        for point, seeds in runs.items()
        for run in seeds
        for score in run
    ]
    assert [
        row["point"] for row in grid_rows(GridSettings(name="a", points=list(runs)), rows) if row["picked"]
    ] == ["steady"]


def test_tables_and_the_adapter_are_the_picked_points(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ({"prompt": f"Say {n}", "candidates": ["a", "b", "c"], "rewards": [1, 0.5, 0]} for n in range(20))
    Path("echo.jsonl").write_text("\n".join(map(json.dumps, rows)))
    config = tiny_study.config(tiny_model)
    for section, arm in (("selection", "fgpo"), ("dining", "full_welfare")):
        config[section]["arms"] = {arm: config[section]["arms"][arm] | {"steps": [1, 2]}}
    arm = {"model": "tiny", "steps": 8, "learning_rate": [1e-9, 0.02]}
    config["tasks"] = {"echo": {"path": "echo.jsonl", "arms": {"policy": arm}}}
    plan = studies.plan(config)
    studies.run_here(plan, *(path for path in plan.targets if path.endswith(".csv") or "/adapters/" in path))

    for table in Path("results/tiny/tables").glob("*.csv"):
        assert ("~" in table.read_text()) == table.stem.endswith("_grid"), table.name
    with Path("results/tiny/tables/task_grid.csv").open() as file:
        (point,) = [row["point"] for row in csv.DictReader(file) if row["picked"].lower() == "true"]
    assert point == "policy+learning_rate~0.02"
    ours, its = (
        read_rows([f"results/tiny/records/choices/tasks/test/{n}/seed0.parquet"]) for n in ("policy", point)
    )
    assert ours == [row | {"arm": "policy"} for row in its]
    weights = (Path(f"results/tiny/adapters/{n}/seed0/adapter_model.safetensors") for n in ("policy", point))
    assert len({path.read_bytes() for path in weights}) == 1
    assert ",full_welfare," in "," + Path("results/tiny/tables/dining_results.csv").read_text().replace(
        "\n", ","
    )

    Path("results/tiny/records/grid/policy.parquet").unlink()
    studies.snakemake(".", config, "results/tiny/adapters/policy/seed0", "results/tiny/tables/task_grid.csv")
    said = studies.snakemake(".", config, "--dry-run").stdout
    assert "rule figure" in said and "rule train_" not in said and "rule evaluate_" not in said
