"""Tool selection on a file of questions. The reasoner is an endpoint that repeats the last evidence."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

import servers
import studies
from fullgroup import Policy
from fullgroup.cli.main import main
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.selection.rewards import reward_table
from fullgroup.store.records import read_rows
from task_files import by_method, save, table

TOOLS = """
def double(question):
    return 2 * int(question.split()[-1])

def spell(question):
    return " ".join(question.split()[-1])

def quiet(question, family):
    return None

def same_length(reply, answer):
    return len(reply) == len(answer)
"""


@pytest.fixture
def config(tmp_path, monkeypatch, tiny_model, asked):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "kit", raising=False)
    Path("kit.py").write_text(TOOLS)
    rows = [[f"left {n}", 2 * n, "sums"] for n in range(10, 40)]
    rows += [[f"right {n}", " ".join(str(n)) + " x", "words"] for n in range(10, 40)]
    save("q.csv", [["question", "answer", "family"], *rows])

    def answer(request):
        asked.append(json.loads(request.body)["messages"][-1]["content"])
        return 200, servers.completion(asked[-1].rpartition("] ")[2] if "] " in asked[-1] else "unknown")

    own = {"double": "kit:double", "spell": {"function": "kit:spell", "cost": 3}, "quiet": "kit:quiet"}
    arm = {"model": "tiny", "policy": "constrained", "replies": "bare", "learning_rate": 0.005, "steps": 50}
    with servers.serve(answer) as url:
        yield {
            "models": {
                "tiny": {"source": str(tiny_model)},
                "far": {"source": "x", "endpoint": {"base_url": url}},
            },
            "selection": {
                "suites": {"s": {"source": "q.csv", "grader": "f1"}},
                "tools": {"own": own},
                "reasoners": {"far": {"model": "far"}},
                "arms": {"fgpo": arm | {"batch_size": 8, "entropy_bonus": 0.15}},
            },
        }


@pytest.mark.slow
def test_a_selector_learns_which_tool_helps_and_every_table_is_made(config, capsys):
    plan = studies.plan(config)
    studies.run_here(plan, *(path for path in plan.targets if path.endswith(".csv") or "adapters" in path))
    families = [q["family"] for q in read_rows([plan.record("questions", "s")]) if q["split"] == "test"]
    words = families.count("words") / len(families)
    best = pytest.approx(1 - 0.2 * words)  # `spell` finds two words of three
    scores = {name: row["accuracy"] for name, row in by_method(plan, "selection_accuracy").items()}
    assert [scores[name] for name in ("oracle", "best_per_family", "tfidf", "fgpo")] == [best] * 4
    assert scores["no_tools"] == 0 and scores["all_tools"] == pytest.approx(0.8 * words)
    assert [row["oracle"] for row in table(plan, "library_ablation")][0] == best
    costs = by_method(plan, "cost")
    assert (costs["all_tools"]["tool_cost"], costs["tfidf"]["tool_cost"]) == pytest.approx((5, 1 + 2 * words))
    selector = Policy.from_pretrained(f"{plan.root}/adapters/fgpo/seed0")
    assert selector.tools(["left 21"]) == [["double"]] and selector.tools(["zyxx"], abstain=True) == [None]
    Path("study.json").write_text(json.dumps(config))
    assert main(["ask", "--configfile", "study.json", "--question", "left 21"]) == 0
    assert re.search(r"double: 42\nAnswer: 42", capsys.readouterr().out)


def test_another_grader_asks_the_reasoner_nothing(config, asked):
    def grades():
        plan = studies.plan(config)
        Path(record := plan.record("outcomes", "real", "far", "main", "s", "test-0")).unlink(missing_ok=True)
        studies.run_here(plan, record)
        return {row["grade"] for row in read_rows([record])}

    assert 0.8 in grades() and not any("[quiet]" in prompt for prompt in asked)
    calls = len(asked)
    config["selection"]["suites"]["s"]["grader"] = "kit:same_length"
    assert grades() == {0, 1} and len(asked) == calls


@pytest.mark.parametrize(
    ("rows", "suite"),
    [
        ([["question", "options", "answer"], ["q", "x|y|z", "y"]], {}),
        ([["Question", "choices", "Answer"], ["q", '["x", "y", "z"]', "(B)"]], {}),
        ([["t", "A", "B", "C", "D", "key"], ["q", "x", "y", "z", "", "2"]],
         {"columns": {"question": "t", "options": [*"ABCD"], "answer": "key"}, "answer_format": "index1"}),
    ],
)  # fmt: skip
def test_questions_with_options_are_read_as_people_write_them(config, rows, suite):
    config["selection"]["suites"]["more"] = {
        "source": save("more.csv", rows),
        "questions": {"test": 5},
    } | suite
    studies.run_here(plan := studies.plan(config), record := plan.record("questions", "more"))
    assert [(q["text"], q["options"], q["answer"], q["split"]) for q in read_rows([record])] == [
        ("q", [*"xyz"], 1, "test")
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["question", "reply"], ["q", "1"]], "no column 'answer'"),
        *(
            ([["question", "answer"], ["q", answer]], "line 2: the grader `numeric` needs one number")
            for answer in ("1 or 5", "(2)", "2-", "12:30", "none", "#DIV/0!")
        ),
        ([["question", "options", "answer"], ["q", "x, y", "x"]], "2 to 26 different options"),
        ([["id", "question", "answer"], [1, "q", 1], [1, "r", 2]], "line 3: the question 1 is already at"),
    ],
)
def test_a_faulty_file_is_refused(config, rows, cause):
    config["selection"]["suites"]["s"] = {"source": save("q.csv", rows), "grader": "numeric"}
    with pytest.raises(UserError, match=cause):
        studies.run_here(plan := studies.plan(config), plan.record("questions", "s"))


@pytest.mark.parametrize(
    ("body", "settings", "runs_again"),
    [
        ("return open('facts.txt').read()", {}, True),
        ("return (Path(__file__).parent / 'facts.txt').read_text()", {}, True),
        ("return Path(path).read_text()", {"path": "facts.txt"}, True),
        ("print(question, file=open(path, 'a'))", {"path": "facts.txt"}, False),
    ],
)
def test_an_edit_of_a_tools_data_runs_it_again_and_its_own_log_does_not(config, body, settings, runs_again):
    Path("lookup.py").write_text(f"from pathlib import Path\ndef find(question, path=None):\n    {body}\n")
    config["selection"]["tools"]["own"] = {"find": {"function": "lookup:find", "settings": settings}}
    keys = set()
    for text in ("old", "new"):
        Path("facts.txt").write_text(text)
        keys |= {job.key for job in studies.plan(config).jobs.values() if job.rule == "run_tool"}
    assert len(keys) == 1 + runs_again


def test_a_tool_for_dna_is_refused(config):
    config["selection"]["library"] = ["double", "motifs"]
    with pytest.raises(UserError, match="selection.library: 'motifs' reads DNA"):
        validate(config)


def test_parsimony_charges_a_subset_its_share_of_the_cost():
    assert reward_table([1, 1, 1, 1], "parsimony", 0.1, [1, 3]) == pytest.approx([1.1, 1.05, 0.95, 0.9])


def test_the_examples_scripts_give_their_data(tmp_path):
    examples = studies.REPO / "examples"
    runpy.run_path(str(examples / "make_data.py"))["write"](tmp_path)
    for name in ("tools", "many_tools"):
        (tmp_path / name).mkdir()
        runpy.run_path(str(examples / name / "make_questions.py"))["write"](tmp_path / name)
    made = list(tmp_path.glob("*/*"))
    assert len(made) == 8
    assert all(path.read_text() == (examples / path.relative_to(tmp_path)).read_text() for path in made)
