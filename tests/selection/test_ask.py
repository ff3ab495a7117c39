import contextlib
import json
from pathlib import Path

import pytest
import yaml

import studies
import tiny_study
from fullgroup.cli.main import main
from fullgroup.store.records import read_rows
from fullgroup.subsets import members


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny_model):
    config = tiny_study.config(tiny_model, ["selection"])
    # Tools cost nothing, so that the selector keeps some.
    config["selection"] |= {"reward": {"parsimony": 0}}
    with contextlib.chdir(tmp_path_factory.mktemp("ask")):
        Path("study.yaml").write_text(yaml.safe_dump(config))
        plan = studies.plan(config)
        for kind, *parts in [
            ("choices", "selection", "test", "fgpo", "seed0"),
            ("outcomes", "real/tiny/main/starter/test-0"),
        ]:
            studies.run_here(plan, plan.record(kind, *parts))
        yield plan


def ask(*arguments):
    return main(["ask", *arguments, "--configfile", "study.yaml"])


def test_it_repeats_what_the_study_recorded(study, capsys):
    def records(kind, pattern="**/*.parquet"):
        return [
            row
            for row in read_rows(Path(study.root, "records", kind).glob(pattern))
            if row["split"] == "test"
        ]

    chosen = {row["question_id"]: row["subset"] for row in records("choices") if row["decoding"] == "argmax"}
    likeliest = {row["question_id"]: max(row["probabilities"]) for row in records("choices")}
    answers = {(row["question_id"], row["subset"]): row["answer"] for row in records("outcomes")}
    evidence = {(row["question_id"], row["tool"]): row["entries"] for row in records("evidence")}
    assert any(chosen.values())
    for question in records("questions"):
        name, bases = question["question_id"], question["sequences"][0]
        Path("my file.fa").write_bytes(f">first one\r\n{bases[:9].lower()}\r\n{bases[9:]}\r\n".encode())
        assert (
            ask(
                "--question",
                question["text"],
                "--options",
                *question["options"],
                "--fasta",
                "my file.fa",
                "--json",
            )
            == 0
        )
        result = json.loads(capsys.readouterr().out)
        assert result["tools_probability"] == pytest.approx(likeliest[name], abs=1e-4)
        assert "probability" not in result
        assert 1 / len(question["options"]) < result["answer_probability"] <= 1
        tools = members(chosen[name], ["composition", "expert"])
        assert (result["id"], result["family"], result["tools"]) == ("first", question["family"], tools)
        assert result["evidence"] == {tool: evidence[name, tool] for tool in tools}
        assert result["answer"] == question["options"][answers[name, chosen[name]]]


def test_each_sequence_gets_an_answer_and_the_family_follows_from_the_options(study, capsys):
    assert (
        ask(
            "--question",
            "What is it?",
            "--options",
            "donor",
            "acceptor",
            "--sequence",
            "ACGT" * 9,
            "GGTA" * 9,
        )
        == 0
    )
    out = capsys.readouterr().out
    assert out.count("(family splice)") == out.count("Answer: ") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--options", "yes", "no"], "give --family, one of splice, taxonomy"),
        (["--options", "donor"], "2 to 26 different --options"),
        (["--options", "donor", "acceptor", "--arm", "fgp"], "did you mean 'fgpo'"),
        (["--options", "donor", "acceptor", "--arm", "grpo"], "not finished"),
        (["--options", "donor", "acceptor", "--sequence", "MKVLEEPQRFLLIPE"], "protein"),
        (
            ["--options", "donor", "acceptor", "--config", "selection={reward: {parsimony: 0.5}}"],
            "other settings",
        ),
    ],
)
def test_a_question_that_cannot_be_asked_says_why(study, capsys, arguments, cause):
    assert ask("--question", "What is it?", "--sequence", "ACGTACGT", *arguments) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_a_head_selects_as_it_was_tested(study, capsys):
    config = yaml.safe_load(Path("study.yaml").read_text())
    config["selection"]["arms"]["head"] = {"policy": "head", "steps": 60}
    Path("head.yaml").write_text(yaml.safe_dump(config))
    plan = studies.plan(config)
    studies.run_here(plan, record := plan.record("choices", "selection", "test", "head", "seed0"))
    chosen = {row["question_id"]: row for row in read_rows([record])}
    library = plan.config.selection.library
    for row in [row for row in read_rows([plan.record("questions", "starter")]) if row["split"] == "test"][
        :3
    ]:
        asked = ["--question", row["text"], "--options", *row["options"], "--sequence", *row["sequences"]]
        assert main(["ask", *asked, "--arm", "head", "--json", "--configfile", "head.yaml"]) == 0
        found, wanted = json.loads(capsys.readouterr().out), chosen[row["question_id"]]
        assert found["tools"] == members(wanted["subset"], library)
        assert found["tools_probability"] == pytest.approx(max(wanted["probabilities"]), abs=1e-4)
