"""From a file to `best/`, and what users then do with it. `tfidf` needs no model."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import studies
from fullgroup import Policy, rank_candidates
from fullgroup.analysis.summary import summary
from fullgroup.cli.main import main
from fullgroup.errors import UserError
from fullgroup.pipeline.restored import restore_pack
from fullgroup.policies.policy_file import PolicyFile, best_results
from fullgroup.store.records import read_rows
from fullgroup.tasks.best import Run, best_run
from fullgroup.tasks.menus import read_menus
from task_files import by_method, planned, save

WORDS = {
    "billing": "invoice refund charge",
    "<login>": "password account locked",
    "post": "parcel courier late",
}
STARTS = ["help with my", "what about the", "please check this", "question on a", "trouble with our"]
ROWS = [
    [f"{start} {word} {end}", label]
    for label, words in WORDS.items()
    for start, word, end in product(STARTS, words.split(), ["now", "today", "again", "please"])
]
ODD = "zyxx qwv jjkz"


def trained(folder, rows, **task):
    plan = planned(folder, {"path": save(folder / "t.csv", rows)} | task)
    studies.run_here(plan, best := f"{plan.root}/best/t")
    return plan, best


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One row in eleven has a wrong label."""
    rows = [[text, ROWS[at - 60 * (at % 11 == 0)][1]] for at, (text, _) in enumerate(ROWS)]
    columns = {"prompt": "Text", "label": "Team"}
    return trained(tmp_path_factory.mktemp("best"), [["Text", "Team"], *rows], columns=columns, system="Who?")


def evaluated(capsys, folder, rows, path, *flags):
    capsys.readouterr()
    assert main(["evaluate", folder, save(path, rows), "--json", *flags]) == 0
    return json.loads(capsys.readouterr().out)


def test_what_is_served_is_what_was_tested(study):
    plan, best = study
    test = read_menus(Path(plan.record("menus", "t")), "test")
    texts, recorded = [row["prompt"][-1]["content"] for row in test], plan.record("choices", "tasks/tfidf/t")
    expected = [
        row["candidates"][one["subset"]] for row, one in zip(test, read_rows([recorded]), strict=True)
    ]
    for folder in (best, f"{plan.root}/adapters/tfidf/t"):
        assert Policy.from_pretrained(folder).choose(texts) == expected
        assert {path.suffix for path in Path(folder).iterdir()} == {".json", ".npz", ".safetensors"}
    assert rank_candidates(best, "my parcel", ["new", "post"])[0].candidate == "post"
    (first,) = best_results(Path(best))["policies"]
    assert first["mean_reward"] == pytest.approx(by_method(plan)["tfidf"]["mean_reward"])


def test_probabilities_are_calibrated_and_strange_prompts_refused(study, tmp_path, capsys):
    policy, texts = Policy.from_pretrained(study[1]), [ROWS[1][0], ODD]
    dev = [row["prompt"] for row in read_menus(Path(study[0].record("menus", "t")), "dev")]
    claimed = sum(ranking[0].probability for ranking in policy.rank(dev)) / len(dev)
    assert claimed == pytest.approx((policy.saved.dev_score * len(dev) + 1) / (len(dev) + 2), abs=1e-3)
    assert policy.choose(texts, abstain=True) == ["billing", None] and None not in policy.choose(texts)
    assert main(["rank", study[1], save(tmp_path / "a.csv", [["text"], *zip(texts)]), "--abstain"]) == 0
    assert [row["choice"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))] == ["billing", ""]
    with pytest.raises(UserError, match="names no tools"):
        policy.tools(texts)


def test_the_last_lines_and_the_report_tell_of_it(study):
    plan, best = study
    studies.run_here(plan, report := f"{plan.root}/report.html")
    page, found = Path(report).read_text(), best_results(Path(best))
    ending = summary(plan.root, plan.targets, plan.config).partition("Best for t: tfidf")[2]
    assert (
        f"{found['policies'][0]['mean_reward']:.3f} on test" in ending and f"fullgroup rank {best}" in ending
    )
    assert f"{found['policies'][0]['calibration_error']:.3f}" in page and found["confusions"]
    assert "commonest confusions" in page and "&lt;login&gt;" in page and "<login>" not in page


def test_a_restored_study_has_no_best_and_fits_nothing(study, tmp_path):
    plan = study[0]
    studies.run_here(plan, f"{plan.root}/pack/pack.json")
    task = plan.config.tasks["t"].model_dump(exclude_unset=True)
    restore_pack(planned(tmp_path, task), Path(plan.root, "pack"))
    after = planned(tmp_path, task)
    assert {job.rule for job in after.behind(after.targets)} == {
        "restore_record",
        "table",
        "figure",
        "report",
    }


def test_an_export_runs_without_fullgroup(study, tmp_path):
    assert main(["export", study[1], str(tmp_path / "out")]) == 0
    (tmp_path / "fullgroup.py").write_text("raise ImportError")
    texts, command = ["my parcel", "locked account", ODD], [sys.executable, tmp_path / "out/predict.py"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output(command, input="\n".join(texts), text=True, env=env)
    for folder in (study[1], tmp_path / "out"):
        for line, ranking in zip(
            printed.splitlines(), Policy.from_pretrained(folder).rank(texts), strict=True
        ):
            assert tuple(json.loads(line).values()) == pytest.approx(tuple(ranking[0]))


@pytest.mark.parametrize("name", ["tfidf.json", "tfidf.safetensors", "familiarity.npz"])
def test_a_file_that_was_cut_short_is_named(study, tmp_path, name):
    path = shutil.copytree(study[1], tmp_path / "copy") / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(UserError, match="no whole tfidf policy|is damaged"):
        Policy.from_pretrained(path.parent)


def test_dev_alone_picks_and_among_equals_the_cheaper_wins():
    def winner(**scores):
        saved = {name: PolicyFile(policy=name, dev_score=score) for name, score in scores.items()}
        return best_run([Run(name, 0, Path(), one, Path()) for name, one in saved.items()]).method

    assert winner(mean=0.8, constrained=0.9, tfidf=0.85) == "constrained"
    assert winner(mean=-0.1, tfidf=-0.1) == "tfidf"


def test_evaluate_counts_new_labels_as_mistakes_and_takes_other_spellings(study, tmp_path, capsys):
    rows = [
        ["a refund", "Billing"],
        ["my invoice", "billing"],
        ["a parcel", "billing"],
        ["late parcel", "new"],
    ]
    found = evaluated(capsys, study[1], [["Text", "Team"], *rows], tmp_path / "new.csv")
    assert (
        0 < found["ci_low"] < found["mean_reward"] == 0.5 < found["ci_high"] < 1 and found["milliseconds"] > 0
    )
    assert [tuple(row.values()) for row in found["labels"]] == [
        ("billing", 3, 1, pytest.approx(2 / 3)),
        ("new", 1, None, 0),
        ("post", 0, 0, None),
    ]
    assert [tuple(row.values()) for row in found["confusions"]] == [
        ("billing", "post", 1),
        ("new", "post", 1),
    ]
    assert {row["prompt"] for row in found["mistakes"]} == {"a parcel", "late parcel"}
    one_label = [["prompt", "label", "split"], ["a refund\x1b[2J", "post", "holdout"]]
    assert main(["evaluate", study[1], save(tmp_path / "one.csv", one_label)]) == 0
    assert "a refund [2J" in (printed := capsys.readouterr().out) and "0.000" in printed


def test_evaluate_gives_sets_their_f1(tmp_path, capsys):
    pairs = [
        [f"{one[0]} {other[0]}", f"{one[1]}|{other[1]}"] for one, other in zip(ROWS, ROWS[60:], strict=False)
    ]
    _, best = trained(tmp_path, [["prompt", "label"], *ROWS[::2], *pairs[::2]])
    rows = [["prompt", "label"], [pairs[0][0], "billing"], [ROWS[0][0], ""], [ROWS[0][0], "billing"]]
    found = evaluated(capsys, best, rows, tmp_path / "new.csv")
    assert found["mean_reward"] == pytest.approx((2 / 3 + 0 + 1) / 3) and found["calibration_error"] is None
    assert [tuple(row.values()) for row in found["labels"]] == [
        ("<login>", 0, 0, None),
        ("billing", 2, 2 / 3, 1),
    ]


@pytest.mark.parametrize("kind", ["costs", "log", "menus"])
def test_evaluate_on_the_test_rows_gives_the_studys_score_and_interval(tmp_path, capsys, kind):
    labels, rows = list(WORDS), []
    for at, (text, label) in enumerate(ROWS):
        worth = [float(one == label) * (at % 7 > 0) for one in labels]
        cells = {
            "costs": worth,
            "log": [labels[at % 3], worth[at % 3], (0.5, 0.3, 0.2)[at % 3]],
            "menus": [json.dumps([f"{WORDS[one]} {at}" for one in labels]), json.dumps(worth)],
        }
        rows.append([text, "test" if at % 4 == 0 else "train", *cells[kind]])
    header, task = {
        "costs": (labels, {"columns": {"menu": labels}, "costs": dict(zip(labels, (0, 1, 2), strict=True))}),
        "log": (["candidate", "reward", "p"], {"columns": {"propensity": "p"}}),
        "menus": (["candidates", "rewards"], {}),
    }[kind]
    weight = {"cost_weight": 0.1} if kind == "costs" else {}
    plan, best = trained(tmp_path, [header := ["prompt", "split", *header], *rows], **task, **weight)
    found, expected = (
        evaluated(capsys, best, [header, *rows[::4]], tmp_path / "n.csv"),
        by_method(plan)["tfidf"],
    )
    for key in ("mean_reward", "ci_low", "ci_high"):
        assert found[key] == pytest.approx(expected[key], abs=1e-6)
