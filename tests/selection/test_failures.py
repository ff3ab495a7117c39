"""A reply that was cut off, filtered or malformed is no answer, in any kind of study."""

import json
import sys
from pathlib import Path

import pytest

import servers
import studies
import tiny
from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.engines.failures import with_failure
from fullgroup.store.records import read_rows
from model_jobs import engine_of, model_job
from task_files import save, table

CUT_OFF = servers.completion(None, "length", reasoning_content="First I")
FILTERED = servers.completion(None, "content_filter")


@pytest.fixture
def failing():
    """Replies by the number in the question. The others are right."""
    return {}


@pytest.fixture
def config(tmp_path, monkeypatch, failing, asked):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "kit", raising=False)
    Path("kit.py").write_text("def quiet(question):\n    return None\n")
    rows = [[f"Repeat {n}", n, {100: "train", 101: "dev"}.get(n, "test")] for n in range(102)]
    save("q.csv", [["question", "answer", "split"], *rows])

    def answer(request):
        body = json.loads(request.body)
        number = body["messages"][-1]["content"].split()[-1]
        asked.append((number, body["max_completion_tokens"]))
        return 200, failing.get(number, servers.completion(number)) | {"model": "successor"}

    with servers.serve(answer) as url:
        yield {
            "models": {"far": {"source": "x", "endpoint": {"base_url": url, "concurrency": 1}}},
            "selection": {
                "suites": {"s": {"source": "q.csv", "grader": "numeric"}},
                "tools": {"own": {"quiet": "kit:quiet"}},
                "reasoners": {"far": {"model": "far"}},
            },
        }


def outcomes(config):
    plan = studies.plan(config)
    studies.run_here(plan, record := plan.record("outcomes", "real", "far", "main", "s", "test-0"))
    return read_rows([record])


@pytest.mark.parametrize(
    ("reply", "cause"), [(CUT_OFF, "`max_tokens`, which is 4,096"), (FILTERED, "filtered")]
)
def test_many_failures_stop_the_job_early_and_a_later_run_gets_past_them(
    config, failing, asked, reply, cause
):
    failing |= dict.fromkeys(map(str, range(0, 100, 2)), reply)
    with pytest.raises(UserError, match=cause):
        outcomes(config)
    assert len(asked) < 90
    failing.clear()
    assert {(row["correct"], row["failure"]) for row in outcomes(config)} == {(True, None)}


def test_a_few_failures_are_shown_with_the_model_that_answered(config, failing):
    failing |= {"1": CUT_OFF, "2": servers.completion("So far I have 2", "length"), "3": FILTERED}
    assert sum(row["correct"] for row in outcomes(config)) == 2 * 97
    studies.run_here(plan := studies.plan(config), f"{plan.root}/tables/reasoner_replies.csv")
    shown = {"split": "test", "cut_off_rate": 0.02, "filtered_rate": 0.01, "answered_by": "successor"}
    assert shown.items() <= table(plan, "reasoner_replies")[-1].items()


def test_the_files_decimal_mark_applies_to_answers_and_spares_cells_that_are_numbers(config, failing):
    rows = [
        {"question": f"Say {n}", "answer": one, "split": "test"} for n, one in enumerate(["1,609", 1.609] * 2)
    ]
    rows += [{"question": split, "answer": 1, "split": split} for split in ("train", "dev")]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    config["selection"]["suites"]["s"] |= {"source": "q.jsonl", "decimal": ","}
    failing |= {str(n): servers.completion(text) for n, text in enumerate(["1609", "1609", "1,609", "1.609"])}
    grades = {row["question_id"]: row["grade"] for row in outcomes(config)}
    questions = read_rows([studies.plan(config).record("questions", "s")])
    assert {q["text"] for q in questions if grades.get(q["question_id"])} == {"Say 2", "Say 3"}


@pytest.mark.parametrize(
    ("text", "thinking", "failure"),
    [
        ("<think>First I", False, "cut_off"),
        ("<|channel|>analysis<|message|>First I", False, "cut_off"),
        ("First I", True, "cut_off"),
        ("First I</think>\n\n", True, "cut_off"),
        ("First I</think>The", True, None),
        ("A philosopher is", False, None),
        ("\n\n\n", False, None),
    ],
)
def test_a_local_model_fails_only_by_thinking_too_long(text, thinking, failure):
    assert with_failure(Reply(text, 0, True), Model(source="m", thinking=thinking)).failure == failure


def test_a_thought_may_be_opened_by_the_template_and_ends_with_the_context(tmp_path):
    folder = tiny.save(tmp_path / "model", max_position_embeddings=16)
    with engine_of(model_job(tmp_path / "a", {"source": str(folder)})) as engine:
        replies = engine.generate([Request("the<think>", 2), Request("the answer", 2)])
    assert [(reply.truncated, reply.failure) for reply in replies] == [(True, "cut_off"), (True, None)]
    with engine_of(model_job(tmp_path / "b", {"source": str(folder), "thinking": True})) as engine:
        assert engine.generate([Request("the answer", 4096)])[0].failure == "cut_off"


@pytest.mark.parametrize(
    ("protocol", "limit"), [({}, 4160), ({"reply_tokens": 4}, 4), ({"thinking_tokens": 0}, 64)]
)
def test_an_endpoint_at_the_table_has_room_to_think_unless_the_config_sets_a_limit(protocol, limit):
    raw = servers.endpoint_study("http://127.0.0.1")
    raw["dining"]["protocol"] = protocol
    plan = studies.plan(raw)
    job = plan.job(plan.record("episodes", "untrained", "served", "free"))
    assert job.settings["protocol"]["max_tokens"] == limit


@pytest.mark.slow
def test_a_tasks_model_that_thinks_past_its_limit_stops_the_test_or_is_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("t.csv", [["prompt", "label"], *([f"{n}", ["left", "right"][n % 2]] for n in range(20))])
    model = {"source": str(tiny.save(tmp_path / "model", max_position_embeddings=32)), "thinking": True}
    arm = {"model": "tiny", "objective": "untrained", "policy": "constrained"}
    raw = {"models": {"tiny": model}, "tasks": {"t": {"path": "t.csv", "tfidf": False, "arms": {"a": arm}}}}
    with pytest.raises(UserError, match="cut off by the token limit"):
        studies.run_here(plan := studies.plan(raw), f"{plan.root}/tables/task_results.csv")
    model["max_failure_rate"] = 1
    studies.run_here(plan := studies.plan(raw), f"{plan.root}/tables/task_results.csv")
    assert [row["cut_off_rate"] for row in table(plan, "task_results") if row["decoding"] == "free"] == [1]
