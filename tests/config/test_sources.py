"""`null`, `yes` and `no` mean the same in a file and after `--config`."""

import pytest
from snakemake.common.configfile import load_configfile

from fullgroup.config.load import validate
from fullgroup.config.sources import as_written, read_config
from fullgroup.errors import UserError

BASE = "tasks: {t: {path: a.csv, system: Pick.}, u: {path: b.csv}}\n"


@pytest.fixture(params=["file", "flag"])
def study(request, tmp_path):
    def read(key, text):
        (tmp_path / "a.yaml").write_text(BASE)
        (tmp_path / "b.yaml").write_text(f"{key}: {text}\n")
        if request.param == "file":
            return validate(read_config([tmp_path / "a.yaml", tmp_path / "b.yaml"]))
        return validate(read_config([tmp_path / "a.yaml"], [f"{key}={text}"]))

    return read


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("null", "system", None),
        ("~", "system", None),
        ("'null'", "system", "null"),
        ("no", "tfidf", False),
        ("yes", "trim", True),
        ("{0: no, 1: Yes, no: off, 2: null}", "labels", {"0": "no", "1": "Yes", "no": "off", "2": None}),
        ("[true, 007, 1.10, 12:30, 2024-01-01]", "labels", ["true", "007", "1.10", "12:30", "2024-01-01"]),
        ("{no: 0, yes: 1e-3}", "costs", {"no": 0, "yes": 0.001}),
        ("01", "sheet", "01"),
        ("{dev: 1_000}", "most_prompts", {"dev": 1000}),
    ],
)
def test_a_value_is_read_as_its_key_takes_it(study, text, key, value):
    assert getattr(study("tasks", f"{{t: {{{key}: {text}}}}}").tasks["t"], key) == value


def test_null_removes_a_task_or_a_section(study):
    assert list(study("tasks", "{u: null}").tasks) == ["t"]
    assert study("dining", "null").dining is None


def test_values_for_other_programs_have_yamls_types(study):
    endpoint = "{base_url: 'http://127.0.0.1:1', parameters: {a: no, b: [1, 0.5, '1', null], on: x}}"
    model = study("models", f"{{m: {{source: 007, endpoint: {endpoint}}}}}").models["m"]
    assert model.endpoint.parameters == {"a": False, "b": [1, 0.5, "1", None], "on": "x"}
    assert model.source == "007" and type(model.source) is str


@pytest.mark.parametrize("key", ["system", "dev"])
def test_a_lone_truth_value_is_no_text_and_no_number(study, key):
    with pytest.raises(UserError, match=f"tasks.t.{key}: YAML read this as false"):
        study("tasks", f"{{t: {{{key}: no}}}}")


def test_another_workflow_may_pass_a_part_of_its_config_or_edit_it(tmp_path):
    section = "{tasks: {t: {path: a.csv, labels: {0: no, 1: yes}}}}"
    (path := tmp_path / "a.yaml").write_text(f"{{ours: {section}, {section[1:]}")
    config = load_configfile(path)
    part = config.pop("ours")
    for given in (part, config | {"study": "edited"}):
        assert validate(as_written(given, [path], [])).tasks["t"].labels == {"0": "no", "1": "yes"}
    with pytest.raises(UserError, match="tasks.t.labels: .* YAML .* in quotes"):
        validate(part)
