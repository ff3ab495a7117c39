"""`fullgroup rank` and `fullgroup export`."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from peft import AutoPeftModelForCausalLM, IA3Config, PromptTuningConfig
from transformers import AutoModelForCausalLM, AutoTokenizer

import routing
import tiny
from fullgroup import FGPOConfig, FGPOTrainer, Policy
from fullgroup.cli.main import main
from fullgroup.policies.export import template_defaults
from fullgroup.policies.policy_file import PromptFormat

FILES = {
    "a.txt": b"human tool\r\n\r\nvirus, site\r\n",
    "a.csv": '\ufeffnote;Prompt\nx;human tool\ny;"virus, site"\n'.encode(),
    "header.txt": b"prompt\thow\nhuman tool\t1\nvirus, site\t2\n",
    "a.jsonl": b'{"prompt": "human tool"}\n{"prompt": "virus, site"}\n',
}


@pytest.mark.parametrize("name", FILES)
def test_rank_writes_choices_and_probabilities(adapter, tmp_path, capsys, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert main(["rank", adapter, str(tmp_path / name), "--top", "2"]) == 0
    printed = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(printed.out)))
    expected = Policy.from_pretrained(adapter).rank(["human tool", "virus, site"])
    assert [(row["id"], row["prompt"]) for row in rows] == [("1", "human tool"), ("2", "virus, site")]
    for row, ranking in zip(rows, expected, strict=True):
        assert (row["choice"], float(row["probability"])) == pytest.approx(tuple(ranking[0]), abs=1e-5)
        assert row["choice_2"] == ranking[1].candidate
    assert "ranking: 100%" in printed.err


def test_rank_takes_a_files_ids_and_menus_and_keeps_text_from_a_spreadsheet(adapter, tmp_path):
    (file := tmp_path / "a.csv").write_text("id,text,candidates\nq1,=1+1,@a|@b\n")
    for name in ("out.csv", "out.jsonl"):
        assert main(["rank", adapter, str(file), "--column", "text", "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("q1,'=1+1,'@")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert row["prompt"] == "=1+1" and sum(entry["probability"] for entry in row["ranking"]) == pytest.approx(
        1
    )


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("text,x\na,b\n", [], "there is no column 'prompt'"),
        ("prompt,x\na,b\n,c\n", [], "line 3: prompt is empty"),
        ("prompt\na\n" + "a " * 5000, [], "row 2: a prompt and its reply take"),
        ("prompt\na\n", ["--encoding", "nope"], "--encoding"),
        ("prompt\na\n", ["-o", "a.csv"], "the file of prompts"),
        ("prompt\na\n", ["-o", "a.csv/out.csv"], "a.csv"),
    ],
    ids=range(6),
)
def test_rank_names_a_mistake_and_loses_nothing(adapter, tmp_path, monkeypatch, capsys, text, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "out.csv").write_text("earlier")
    assert main(["rank", adapter, "a.csv", "-o", "out.csv", *options]) == 1
    assert cause in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.csv": text,
        "out.csv": "earlier",
    }


@pytest.mark.parametrize("form", ["merged", "adapter"])
def test_an_export_generates_the_choice_from_a_users_message_alone(adapter, tmp_path, capsys, form):
    assert main(["export", adapter, str(folder := tmp_path / "out"), "--format", form]) == 0
    assert capsys.readouterr().out.splitlines()[-1].strip() in (folder / "README.md").read_text()
    assert (folder / "adapter_config.json").exists() == (form == "adapter")
    model = (AutoModelForCausalLM if form == "merged" else AutoPeftModelForCausalLM).from_pretrained(folder)
    tokenizer, texts = AutoTokenizer.from_pretrained(folder), [text for text, _ in routing.requests()[::5]]
    expected = Policy.from_pretrained(adapter).rank(texts)
    for text, ranking, again in zip(texts, expected, Policy.from_pretrained(folder).rank(texts), strict=True):
        assert routing.generated(model, tokenizer, routing.chat(text)[1:]) == ranking[0].candidate
        assert dict(again) == pytest.approx(dict(ranking), abs=1e-4)
    assert main(["export", adapter, str(folder)]) == 1
    assert "is not empty" in capsys.readouterr().err


@given(
    st.text(st.characters(exclude_categories=["Cs"])),
    st.sampled_from(["", "\n", "  x", "  {% if 1 %}{% endif %}"]),
)
def test_an_exported_template_adds_the_system_message_as_text(text, opening):
    system, user = (
        {"role": "system", "content": '{{ a }} "b" {% endif %} \\ é 🧬' + text},
        {"role": "user", "content": "a"},
    )
    prompt_format = PromptFormat(
        system=system, tools=[{"name": text, "x": None}], chat_template_kwargs={"mood": text}
    )
    template = opening + "{{ mood }}{{ tools | tojson }}" + tiny.TEMPLATE

    def render(messages, template, **options):
        return tiny.tokenizer().apply_chat_template(
            messages, chat_template=template, tokenize=False, **options
        )

    expected = render([system, user], template, tools=prompt_format.tools, mood=text)
    assert render([user], template_defaults(prompt_format) + template) == expected
    assert render([system, user], template_defaults(prompt_format) + template) == expected


@pytest.mark.parametrize(
    ("method", "form", "cause"),
    [
        (IA3Config(task_type="CAUSAL_LM"), "adapter", "vLLM cannot serve"),
        (PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2), "merged", "cannot be merged"),
    ],
)
def test_what_vllm_would_not_run_is_not_exported(tmp_path, tiny_model, capsys, method, form, cause):
    args = FGPOConfig(str(tmp_path / "trained"), max_steps=1, learning_rate=0.1)
    FGPOTrainer(str(tiny_model), args, routing.rows(), peft_config=method).train()
    assert main(["export", args.output_dir, str(tmp_path / "out"), "--format", form]) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_language_model_abstains_and_is_evaluated_as_is_its_export(adapter, tmp_path, capsys):
    assert main(["export", adapter, exported := str(tmp_path / "out")]) == 0
    routing.study(tmp_path, "")
    for folder in (adapter, exported):
        assert Policy.from_pretrained(folder).choose(["virus site", "zyxx"], abstain=True) == ["right", None]
    capsys.readouterr()
    assert main(["evaluate", adapter, str(tmp_path / "requests.csv"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["mean_reward"], found["prompts"], found["mistakes"]) == (1, 40, [])
