"""The report's words follow its numbers, and its page works in a browser."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import generated_study
import studies
from fullgroup.analysis.catalog import FIGURES
from fullgroup.analysis.formats import read_csv
from fullgroup.analysis.report.findings import verdict
from fullgroup.analysis.report.warnings import warnings
from fullgroup.analysis.summary import summary
from fullgroup.config.load import validate

TEST = {"against": "no_tools", "difference": 0.12, "ci_low": 0.02, "ci_high": 0.22, "p_value": 0.01}


@pytest.mark.parametrize(
    ("row", "sentence"),
    [
        ({"p_holm": 0.03}, "Better than no tools by 12.0 points (95% CI 2.0 to 22.0; corrected p = 0.030)."),
        ({"p_holm": 1, "ci_low": None}, "No detectable difference from no tools (12.0 points; corrected p"),
        ({"p_holm": 0.06}, "No detectable difference from no tools (12.0 points; "),
        (
            {"p_holm": 1e-6, "difference": -0.3, "ci_low": -0.4, "ci_high": -0.2, "against": "grpo"},
            "Worse than `grpo` by 30.0 points (95% CI 20.0 to 40.0; corrected p < 0.001).",
        ),
        (
            {"p_holm": None, "difference": 0, "test": "undefined: why"},
            "Level with no tools; the test is undefined: why.",
        ),
    ],
)
def test_only_a_corrected_test_claims_a_difference(row, sentence):
    assert verdict(TEST | row, 0.95, points=True).startswith(sentence)


def test_a_sound_study_has_no_warnings_and_each_weakness_has_one():
    config = generated_study.config() | {"seeds": [0, 1, 2]}
    config["selection"]["arms"], config["dining"]["arms"] = {"ada": {}}, {"joe": {"reward": "paper"}}
    accuracy = {"suite": "first", "method": "ada", "questions": 500, "parse_rate": 0.99}
    accuracy |= {"reasoner": config["selection"]["reasoner"], "decoding": "free", "accuracy": 0.7}
    played = {"agent": "joe", "mode": "free", "parse_failure_rate": 0.0, "truncation_rate": 0.0}
    audit = {"reward": "paper", "passed": True, "agent": "silent", "outranks": "ordered", "meal_drop": 0.0}
    sound = {"selection_accuracy": accuracy, "dining_results": played, "reward_audit": audit}

    def warned(table="reward_audit", seeds=3, **change):
        tables = {name: [row | change if name == table else row] for name, row in sound.items()}
        tables["selection_accuracy"].insert(0, accuracy | {"decoding": "argmax", "parse_rate": None})
        return "\n".join(warnings(tables, validate(config | {"seeds": list(range(seeds))})))

    assert warned() == ""
    assert "Few seeds (under 3): ada, joe" in warned(seeds=2)
    assert "silent serves no meals and outranks ordered. Trained on it: joe." in warned(passed=False)
    assert "down to 40% for ada" in warned("selection_accuracy", parse_rate=0.4)
    assert warned("selection_accuracy", accuracy=0.68) == ""
    assert "ada scores 0.700 by arg-max and 0.670 when" in warned("selection_accuracy", accuracy=0.67)
    assert "has 20 test items" in warned("selection_accuracy", questions=20)
    assert "down to 75% for joe" in warned("dining_results", parse_failure_rate=0.25)
    assert "30% of joe's replies hit the token limit" in warned("dining_results", truncation_rate=0.3)


def test_the_page_opens_with_its_tables_numbers_and_keeps_text_as_text(generated):
    page = generated_study.build_report(generated).read_text()
    rows = read_csv(f"{generated.root}/tables/selection_accuracy.csv")
    row = next(row for row in rows if row["method"] == "ada")
    assert f"<code>ada</code> gets {row['accuracy']:.1%} right" in page.partition('<h2 id="warnings">')[0]
    assert "abc123" in page
    assert '<b id="injected">' not in page and "&lt;b id=" in page
    assert not re.search(r"""(src|href)=(?!"(#|data:))""", page)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_episode_can_be_stepped_through(generated, tmp_path):
    clicks = "<script>document.getElementById('player-agent').value = 'small, free mode';"
    clicks += "for (let i = 0; i < 2; i++) document.getElementById('player-next').click()</script>"
    page = generated_study.build_report(generated).read_text()
    (tmp_path / "page.html").write_text(page.replace("</body>", clicks + "</body>"))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += f" disable-component-update dump-dom user-data-dir={tmp_path}/profile"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), (tmp_path / "page.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert re.search(r'id="player-says"[^>]*>Round 1\. Seat 1 ', shown)
    assert re.search(r'id="player-reply">=1\+1 &lt;/script&gt;', shown)


def test_a_run_ends_with_the_main_tables_and_where_the_rest_is(generated):
    printed = summary(generated.root, generated.targets, generated.config)
    rows = read_csv(f"{generated.root}/tables/task_results.csv")
    for row in (row for row in rows if row["kind"] == "arm" or row["method"] == "best_fixed"):
        assert re.search(rf"\n  {row['method']} .* {row['mean_reward']:.3f} ", printed)
    assert "oracle" not in printed
    assert all(text in printed for text in ("Tool selection", "welfare, turns", "generated/report.html"))


def test_a_figure_is_the_same_to_the_byte(generated):
    job = generated.job(f"{generated.root}/figures/coverage.png")
    drawn = []
    for _ in range(2):
        Path(job.name).unlink(missing_ok=True)
        studies.run_here(generated, job.name)
        drawn.append([Path(path).read_bytes() for path in job.outputs.values()])
    assert drawn[0] == drawn[1] and drawn[0][1].startswith(b"%PDF")


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_every_figure_is_drawn_and_embedded(generated):
    report = generated_study.build_report(generated, with_figures=True)
    assert report.read_text().count('src="data:image/png;base64,iVBOR') == len(FIGURES)
