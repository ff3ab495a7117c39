import pytest

import studies
import tiny_study
from fullgroup.config.files import check_files
from fullgroup.config.load import validate
from fullgroup.config.reference import reference_files
from fullgroup.errors import UserError


def changed(path, value):
    config = section = tiny_study.config("some/model")
    *parents, key = path.split(".")
    for parent in parents:
        section = section.setdefault(parent, {})
    section[key] = value
    return config


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("seed", [1], "seed: unknown key; did you mean 'seeds'?"),
        (
            "selection.reward.parsimoni",
            1,
            "selection.reward.parsimoni: unknown key; did you mean 'parsimony'?",
        ),
        ("selection.training.learnin_rate", 1, "selection.training.learnin_rate: unknown key; did you mean"),
        ("dining.reward.paper.fairnes", 1, "did you mean 'fairness'?"),
        ("stats.confidence", 95, "stats.confidence: input should be less than 1, got 95"),
        ("stats", 3, "stats: expected keys and values, got 3"),
        ("seeds", [0, 0], "seeds: 0 is listed twice"),
        ("seeds", "many", "seeds: input should be a valid list"),
        ("study", "../elsewhere", "study: use letters, digits"),
        ("selection.reward.parsimony", False, "selection.reward.parsimony: YAML read this as false"),
        ("selection.reward.parsimony", float("nan"), "finite number"),
        (
            "selection.arms.fgpo.model",
            "tinny",
            "selection.arms.fgpo.model: unknown model 'tinny'; did you mean 'tiny'?",
        ),
        ("selection.arms.fgpo.library", "five", "selection.arms.fgpo.library: unknown library 'five'"),
        ("selection.arms.fgpo.mode", "free", "selection.arms.fgpo.mode: only `objective: grpo`"),
        ("selection.arms.oracle", {}, "'oracle' is the name of a baseline"),
        ("selection.arms.grpo_paper", {}, "selection has an arm of this name too"),
        ("selection.reasoner", "big", "selection.reasoner: unknown reasoner 'big'"),
        ("selection.library", ["splise"], "unknown tool 'splise'; did you mean 'splice'?"),
        ("selection.library", list("abcdefghijkl"), "12 tools make 4,096 subsets"),
        ("selection.suites.starter.questions.dev", 0, "exactly one suite needs dev questions"),
        ("models.tiny.endpoint", {"base_url": "http://127.0.0.1:1"}, "'tiny' is an endpoint"),
    ],
)
def test_a_mistake_gives_one_line_with_the_keys_path(path, value, message):
    with pytest.raises(UserError) as raised:
        validate(changed(path, value))
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_an_arm_overrides_the_sections_training_and_null_removes_it():
    config = changed("selection.arms.grpo.learning_rate", "1e-5")
    config["dining"]["arms"]["grpo_paper"] = None
    study = validate(config)
    assert [arm.learning_rate for arm in study.selection.arms.values()] == [0.01, 1e-5]
    assert list(study.dining.arms) == ["full_welfare"]


def test_values_from_the_command_line_arrive_as_text():
    assert validate(changed("seeds", ["0", "2"])).seeds == [0, 2]


def test_a_frozen_config_validates_to_itself():
    study = validate(tiny_study.config("some/model"))
    assert validate(study.model_dump(mode="json")) == study


def test_snakemake_stops_before_planning_without_a_traceback(tmp_path):
    done = studies.snakemake(tmp_path, changed("stats.confidense", 0.9), check=False)
    assert done.returncode != 0
    assert "stats.confidense: unknown key; did you mean 'confidence'?" in done.stdout
    assert "Traceback" not in done.stdout and "Building DAG" not in done.stdout


def test_the_reference_and_schema_are_current():
    for name, text in reference_files().items():
        assert (studies.REPO / name).read_text(encoding="utf-8") == text, f"{name} is out of date: make docs"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: [0]\narms:\n  a: {k: 2}\n  a: {k: 4}\n", "line 4: the key 'a' is also on line 3"),
        ("stats:\n\tconfidence: 0.9\n", "line 2: found character"),
    ],
)
def test_a_repeated_key_or_bad_syntax_is_named_with_its_line(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        check_files([tmp_path / "study.yaml"])


def test_a_config_may_override_merged_keys_or_be_json_with_tabs(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {k: 2}\nb: {<<: *a, k: 4}\n")
    (tmp_path / "a.json").write_text('{\n\t"seeds":\t[\n\t\t0\n\t],\n\t"study":"a\\/b"\n}\n')
    check_files([tmp_path / "a.yaml", tmp_path / "a.json"])
