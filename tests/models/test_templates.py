import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

import routing
import studies
import tiny_study
from fullgroup import Policy
from fullgroup.errors import UserError
from fullgroup.models.prompts.templates import chat, checked, reword, shipped
from fullgroup.policies.export import export
from fullgroup.store.records import read_rows

OWN = "{% set system %}One of {{ candidates | join('/') }}.{% endset %}\nQ: {{ prompt }} ?\n"


@given(st.text() | st.sampled_from(["{{ 7 * 7 }}", "{% raw %}", "{# x #}", " a\r\n\n"]))
def test_a_users_text_stays_as_it_is(text):
    messages = [{"role": "system", "content": text}, {"role": "user", "content": text}]
    assert reword(shipped("task"), messages, {}) == messages and reword(shipped("task"), text, {}) == text
    assert reword(OWN, messages, {"candidates": ["{{ a }}"]}) == [
        {"role": "system", "content": "One of {{ a }}."},
        {"role": "user", "content": f"Q: {text} ?"},
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\n{% if %}", "f.j2, line 2"),
        ("{{ promt }}", "no variable 'promt'; did you mean 'prompt'"),
        ("{{ prompt | shout }}", "line 1: No filter named 'shout'"),
        ("{% include 'other' %}", "one file"),
        ("{# nothing #}\n", "empty"),
        ("{{ end }}{% set end = '.' %}", "'end' is undefined"),
        ("{% set own %}{{ own }}{% endset %}{{ own }}", "'own' is undefined"),
        ("{{ prompt.text }}", "no attribute 'text'"),
        ("{{ prompt + candidates }}", "concatenate"),
    ],
)
def test_a_faulty_template_is_refused_with_its_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        checked(text, "task", "f.j2")


def test_a_template_can_add_to_the_system_message_and_to_any_variable():
    text = "{% set system %}{{ system }} Be brief.{% endset %}"
    text += "{% set prompt %}{{ prompt }}?{% endset %}{{ prompt }}"
    template, user = checked(text, "task", "f.j2"), {"role": "user", "content": "a"}
    own = reword(template, [{"role": "system", "content": "Route."}, user], {})
    assert [message["content"] for message in own] == ["Route. Be brief.", "a?"]
    assert reword(template, [user], {}) == chat(template, {"prompt": "a"})


def test_a_template_may_look_up_the_tasks_own_candidates():
    text = "{% for one in candidates %}{{ {'a': 'A'}[one] }}{% endfor %}{{ candidates[2] }}"
    assert reword(checked(text, "task", "f.j2"), "", {"candidates": ["a"] * 3}) == "AAAa"


def test_a_template_cannot_reach_into_python():
    with pytest.raises(UserError, match="unsafe"):
        chat("{{ prompt.__class__.__mro__ }}", {"prompt": "a"})


@pytest.mark.parametrize(
    ("role", "changed", "kept"),
    [
        ("selector", "train_selector", "enumerate_outcomes"),
        ("reasoner", "enumerate_outcomes", "run_tool"),
        ("philosopher", "train_philosopher", "audit_reward"),
    ],
)
def test_a_templates_words_are_in_the_fingerprint_and_its_comments_are_not(
    tmp_path, tiny_model, role, changed, kept
):
    config, file = tiny_study.config(tiny_model), tmp_path / "own.j2"
    selection = config["selection"]
    places = {"selector": selection["training"], "reasoner": selection["reasoners"]["tiny"]}
    before = studies.plan(config).jobs

    def differing(text):
        file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        places.get(role, config["dining"]["protocol"])["template"] = str(file)
        jobs = studies.plan(config).jobs.values()
        return {job.rule for job in jobs if job.fingerprint != before[job.name].fingerprint} - {
            "report",
            "pack",
        }

    assert not differing("{# mine #}\n" + shipped(role))
    assert differing(shipped(role) + "Think.") & {changed, kept} == {changed}


def test_a_tasks_template_travels_with_its_adapter_into_policy_and_the_chat_template(
    tmp_path, tiny_model, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("own.j2").write_text(OWN)
    config = routing.study(tmp_path, tiny_model, router={"steps": 2})
    config["tasks"]["t"]["template"] = "own.j2"
    with pytest.raises(UserError, match="tasks.t.system: own.j2 sets its own in its place"):
        studies.plan(config)
    del config["tasks"]["t"]["system"]
    plan = studies.plan(config)
    choices = plan.record("choices", "tasks", "test", "router", "seed0")
    studies.run_here(plan, choices, adapter := f"{plan.root}/adapters/router/seed0")
    first = read_rows([choices])[0]
    [menu] = [r for r in read_rows([plan.record("menus", "t")]) if r["question_id"] == first["question_id"]]
    [text] = [text for text, _ in routing.requests() if f'"{text}"' in menu["prompt"]]
    shutil.move(adapter, "moved")
    Path("own.j2").unlink()
    export(Path("moved"), Path("served"), merge=True)
    for folder in ("moved", "served"):
        ranked = {one.candidate: one.probability for one in Policy.from_pretrained(folder).rank([text])[0]}
        assert [ranked[entry] for entry in routing.MENU] == pytest.approx(first["probabilities"], abs=1e-3)
        assert Path(folder, "prompt.j2").read_text() == OWN
    asked = AutoTokenizer.from_pretrained("served").apply_chat_template(
        [{"role": "user", "content": "hi"}], tokenize=False
    )
    assert f"One of {'/'.join(routing.MENU)}.<|im_end|>" in asked and "\nQ: hi ?<|im_end|>" in asked
