"""Text stays text in every format."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.analysis import formats

COLUMNS = ("family", "accuracy", "ci_low", "ci_high", "p_value", "passed", "seeds")
AWKWARD = [
    "=1+1",
    "@sum",
    "-x",
    "'quoted",
    "a|b\nc",
    "<b>*x*</b>",
    "_é漢_",
    r"\input{x} 5% & $#^~",
    "[1]",
    '"q"',
    "NA",
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex (texlive-latex-base)")


def row(family, accuracy=-1 / 3):
    return dict(zip(COLUMNS, (family, accuracy, None, None, 1e-9, False, 3), strict=True))


@given(st.text(st.characters(codec="utf-8")) | st.sampled_from(AWKWARD), st.floats(allow_nan=False))
def test_csv_gives_back_what_it_was_given(tmp_path_factory, text, value):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_text(formats.csv_text(COLUMNS, [row(text, value)]), encoding="utf-8", newline="")
    assert formats.read_csv(path) == [row(text, value)]


def test_no_text_starts_a_spreadsheet_formula_and_numbers_are_untouched():
    rows = list(csv.DictReader(io.StringIO(formats.csv_text(COLUMNS, [row(text) for text in AWKWARD]))))
    assert [own["family"] for own in rows[:3]] == ["'=1+1", "'@sum", "'-x"]
    assert {own["accuracy"] for own in rows} == {repr(-1 / 3)}


def test_markdown():
    rows = [{"family": text, "ci_low": -1e-9, "ci_high": 0.5} for text in ("no_tools", "a|b\n<i>_c_")]
    assert formats.markdown(("family", "ci_low", "ci_high"), rows, 0.9).splitlines() == [
        r"| family          |         90% CI |",
        r"|:----------------|---------------:|",
        r"| no_tools        | [0.000, 0.500] |",
        r"| a\|b \<i\>\_c\_ | [0.000, 0.500] |",
    ]


def test_markdown_keeps_text_that_looks_like_a_number_and_a_table_with_no_rows():
    assert formats.markdown(("family",), [{"family": "007"}, {"family": "1e5"}], 0.9).split()[-5::3] == [
        "007",
        "1e5",
    ]
    assert formats.markdown(("family", "seeds"), [], 0.9).count("|") == 6


def compile_latex(path, folder):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", path]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert (folder / path).with_suffix(".pdf").exists()


@needs_latex
def test_latex_compiles_alone(tmp_path):
    every_character = "".join(map(chr, range(160)))
    rows = [row(text) for text in [*AWKWARD, every_character, "x" * 9000] * 9]
    (tmp_path / "table.tex").write_text(formats.latex(COLUMNS, rows, 0.95))
    compile_latex("table.tex", tmp_path)


@needs_latex
def test_every_table_compiles_inside_a_document(generated, tmp_path):
    tables = [Path(path).resolve() for path in generated.targets if path.endswith(".tex")]
    inputs = "\n\n".join(f"\\input{{{path}}}" for path in tables)
    (tmp_path / "paper.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}{inputs}\\typeout{{reached the end}}\\end{{document}}"
    )
    compile_latex("paper.tex", tmp_path)
    assert "reached the end" in (tmp_path / "paper.log").read_text(errors="replace")
