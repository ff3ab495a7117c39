import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import code_edits
from fullgroup.errors import UserError
from fullgroup.pipeline.frozen import freeze
from fullgroup.pipeline.job import Job, load_script
from fullgroup.selection.settings import ToolSettings
from fullgroup.selection.tools.base import ToolContext
from fullgroup.selection.tools.run import consult_tool
from fullgroup.store.records import read_rows, write_record
from genomic_studies import STARTER, config, labelled, rows, table
from studies import SHARED, needs_shared, plan

BUILT_IN = ["composition", "motifs", "splice", "expert", "homology"]
PANEL = {"matrices": ["MA0139.2", "MA0046.3", "MA0510.3", "MA0083.3"]}


@pytest.fixture(autouse=True)
def _forget_plugins(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    forget_code()


def forget_code():
    sys.modules.pop("lab_tools", None)
    code_edits.forget()


def with_own_tool(source, **settings):
    Path("lab_tools.py").write_text(source)
    forget_code()
    own = {"mine": {"function": "lab_tools:tool", "description": "does it", "settings": settings}}
    return plan(config({"f": {"source": table(labelled())}}, library=["mine", "expert"], tools={"own": own}))


def consult(planned, family, text, sequences):
    job = Job(planned, ToolSettings)
    context = ToolContext(job.settings.options, job.read("references"), job.inputs, job.workspace)
    return consult_tool(job.settings.tool, context, family, text, sequences)


def accuracy(planned, tool, family):
    verdicts = [row for row in rows(planned, "verdicts", "s", tool) if row["family"] == family]
    return sum(row["correct"] is True for row in verdicts) / len(verdicts)


def test_each_starter_family_has_its_tool():
    planned = plan(config(STARTER, (90, 3, 3), BUILT_IN, tools={"motifs": PANEL}))
    for tool, family in {"motifs": "motif", "splice": "splice", "expert": "taxonomy"}.items():
        assert accuracy(planned, tool, family) > 0.7
    abstained = [
        row["correct"] for row in rows(planned, "verdicts", "s", "splice") if row["family"] != "splice"
    ]
    assert set(abstained) == {None}


@pytest.mark.parametrize("report", ["brief", "full"])
def test_evidence_is_blind_to_the_answer_and_equals_a_consultation(report):
    planned = plan(config(STARTER, (3, 3, 3), BUILT_IN, tools={"motifs": PANEL, "report": report}))
    questions = rows(planned, "questions", "s")
    scrambled = [row | {"options": ["x", "y"], "answer": 0} for row in questions]
    write_record(Path("scrambled.parquet"), "questions", scrambled, {})
    for tool in BUILT_IN:
        evidence = rows(planned, "evidence", "s", tool)
        job, first = planned.job(planned.record("evidence", "s", tool)), questions[0]
        load_script(job.script)(replace(job, inputs=job.inputs | {"questions": ["scrambled.parquet"]}))
        assert read_rows([job.name]) == evidence
        assert consult(job, first["family"], first["text"], first["sequences"]) == evidence[0]["entries"]
    with pytest.raises(UserError, match="'motiv' has no reference set; did you mean 'motif'"):
        consult(job, "motiv", "?", ["ACGT"])
    with pytest.raises(UserError, match="the limit is 100,000"):
        consult(job, "motif", "?", ["A" * 100_001])


def test_an_edit_of_one_tool_changes_only_its_job(tmp_path):
    def fingerprints():
        forget_code()
        return {
            job.tags.get("tool", job.name): job.key
            for job in plan(config(STARTER, library=BUILT_IN)).jobs.values()
            if job.rule not in ("report", "pack")
        }

    with code_edits.edited(tmp_path):
        before = fingerprints()
        for tool in BUILT_IN:
            with (tmp_path / f"fullgroup/selection/tools/{tool}.py").open("a") as file:
                file.write("EDITED = 1\n")
            after = fingerprints()
            assert [name for name in before if before[name] != after[name]] == [tool]
            before = after


def test_motifs_from_a_file():
    matrix = "".join(
        f"{base} [ {' '.join('20' if one == base else '0' for one in 'GATTACAG')} ]\n" for base in "ACGT"
    )
    Path("mine.jaspar").write_text(f">M1 MINE\n{matrix}")
    planned = plan(
        config(STARTER, library=["motifs"], tools={"motifs": {"files": [{"path": "mine.jaspar"}]}})
    )
    rows(planned, "references", "s")
    entries = consult(planned.job(planned.record("evidence", "s", "motifs")), "motif", "?", ["CCCTGTAATCC"])
    assert entries == ["Motifs, best first: MINE at 3 (-), p = 2e-05."]


def test_a_wrong_matrix_id_is_named():
    planned = plan(config(STARTER, library=["motifs"], tools={"motifs": {"matrices": ["MA9999.1"]}}))
    with pytest.raises(UserError, match="JASPAR2024 has no matrix 'MA9999.1'"):
        rows(planned, "evidence", "s", "motifs")


def test_a_splice_model_needs_sites():
    family = {"source": table(labelled())}
    with pytest.raises(UserError, match="no family of the suite 's' has the label 'donor'"):
        plan(config({"f": family | {"labels": {"a": "x", "b": "y"}}}, library=["splice"]))
    planned = plan(config({"f": family | {"labels": {"a": "donor", "b": "acceptor"}}}, library=["splice"]))
    with pytest.raises(UserError, match="cannot fit its donor model"):
        rows(planned, "evidence", "s", "splice")


@needs_shared
def test_maxentscan_tables_in_a_study():
    tables = {
        kind: {"path": str(SHARED / f"data/mirror/maxentscan/score{end}_matrix.txt")}
        for kind, end in (("donor", 5), ("acceptor", 3))
    }
    planned = plan(config(STARTER, (90, 3, 3), ["splice"], tools={"splice": {"maxent": tables}}))
    assert accuracy(planned, "splice", "splice") > 0.7
    entries = consult(planned.job(planned.record("evidence", "s", "splice")), "splice", "?", ["CAGGTAAGT"])
    assert entries == ["Splice sites, best first: donor at 4 (+), 10.9 bits."]


def test_the_expert_with_an_encoder(tiny_model):
    data = [
        (bases.replace("G" if label == "a" else "A", "C"), label) for bases, label in labelled(70, length=40)
    ]
    raw = config({"f": {"source": table(data)}}, library=["expert"])
    raw["selection"]["tools"] = {"expert": {"encoder": "dna"}}
    raw["models"]["dna"] = {"source": str(tiny_model)}
    planned = plan(raw)
    assert accuracy(planned, "expert", "f") > 0.8
    assert list(Path(planned.root, "cache").rglob("*.parquet")), "the encoder saved no embedding"


def test_an_own_tool_gets_what_it_asks_for():
    source = "def tool(sequence, question, references, unit):\n"
    source += "    return f'{len(sequence)} {unit}, {len(references)}, {question}', {'a': 1, 'b': 0}\n"
    planned = with_own_tool(source, unit="nt")
    entries = {row["entries"][0] for row in rows(planned, "evidence", "s", "mine")}
    assert entries == {"80 nt, 60, Which label fits this DNA sequence?"}
    assert accuracy(planned, "mine", "f") == 0.5
    edited = with_own_tool(source.replace("len(seq", "str(seq"), unit="nt")
    changed = [job.tags.get("tool") for job in planned.jobs.values() if edited.job(job.name).code != job.code]
    assert changed == ["mine"]


@pytest.mark.parametrize(
    ("body", "message"), [("1 / 0", "ZeroDivisionError"), ("return 3", "must return text")]
)
def test_a_failing_tool_names_the_question(body, message):
    with pytest.raises(UserError, match=f"mine failed on question f-train-0: .*{message}"):
        rows(with_own_tool(f"def tool(sequence):\n    {body}\n"), "evidence", "s", "mine")


KILLED_ONCE = """
import os, pathlib

def tool(sequence, number):
    with open("calls", "a") as file:
        file.write(".")
    if pathlib.Path("calls").stat().st_size == 10:
        os.kill(os.getpid(), number)
    return sequence[:5]
"""


@pytest.mark.parametrize(("number", "calls"), [(signal.SIGTERM, 26), (signal.SIGKILL, 27)])
def test_a_killed_tool_goes_on_where_it_was(number, calls):
    planned = with_own_tool(KILLED_ONCE, number=int(number))
    questions, job = rows(planned, "questions", "s"), planned.job(planned.record("evidence", "s", "mine"))
    job.runtime = job.runtime | {"compute": {"save_minutes": 1e-9}}
    command = [sys.executable, "-m", "fullgroup.pipeline.run", freeze(planned), job.name]
    codes = [subprocess.run(command, capture_output=True).returncode for _ in range(2)]
    assert codes[0] != 0 and codes[1] == 0
    assert Path("calls").stat().st_size == calls
    assert [row["entries"] for row in read_rows([job.name])] == [
        [row["sequences"][0][:5]] for row in questions
    ]
