"""Runs one tool on a suite's questions, or on one question from outside the study."""

import logging
from collections import defaultdict
from dataclasses import asdict

from fullgroup.config.limits import MAX_SEQUENCE
from fullgroup.errors import UserError
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.progress import progress_bar
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import Examining
from fullgroup.selection.tools.base import Context, Finding, Query, Tool
from fullgroup.selection.tools.verdicts import pick_option
from fullgroup.store.cache import AnswerCache
from fullgroup.store.interrupts import Stopped
from fullgroup.store.plugins import load_object

log = logging.getLogger(__name__)


def run_tool(job: PlannedJob) -> None:
    questions = [Question(**row) for row in job.read("questions")]
    name, evidence, verdicts = job.settings_as(Examining).tool, [], []
    for question, findings in zip(questions, _examine_all(job, questions), strict=True):
        key = {column: getattr(question, column) for column in ("suite", "split", "question_id")}
        key["tool"] = name
        is_free = question.shape == "free"
        picked = None if is_free else pick_option(question.shape, question.text, question.options, findings)
        verdict = {"correct": None if picked is None else picked == question.answer}
        evidence.append(key | {"entries": [finding.text for finding in findings]})
        verdicts.append(key | verdict | {"family": question.family, "options": len(question.options)})
    job.write("verdicts", verdicts)
    job.write("evidence", evidence)


def _examine_all(job: PlannedJob, questions: list[Question]) -> list[list[Finding]]:
    """Findings are saved as they come, so that a stopped job goes on where it was."""
    name = job.settings_as(Examining).tool
    tool = _build(job, [sequence for question in questions for sequence in question.sequences])
    with AnswerCache(job.state, name, job.clock) as cache:
        pending = [question for question in questions if question.question_id not in cache]
        with progress_bar(name, len(questions), "question", len(questions) - len(pending)) as bar:
            for one in pending:
                findings = _examine(name, tool, one.question_id, one.family, one.text, one.subjects)
                cache[one.question_id] = [asdict(finding) for finding in findings]
                bar.update()
                if job.clock.due():
                    job.note_saved(bar.n, len(questions), "question")
                    cache.save_if_due()
        return [[Finding(**saved) for saved in cache[question.question_id]] for question in questions]


def consult_tool(job: PlannedJob, family: str, text: str, sequences: list[str]) -> list[str]:
    """The entries that a `run_tool` job's tool gives for a new question, one for each clean sequence."""
    if (longest := max(map(len, sequences), default=0)) > MAX_SEQUENCE:
        raise UserError(f"a sequence has {longest:,} bases, and the limit is {MAX_SEQUENCE:,}")
    findings = _examine(
        job.settings_as(Examining).tool, _build(job, sequences), repr(text), family, text, sequences
    )
    return [finding.text for finding in findings]


def _build(job: PlannedJob, upcoming: list[str]) -> Tool:
    references = defaultdict(list)
    for row in job.read("references"):
        references[row["family"]].append((row["sequence"], row["label"]))
    examining = job.settings_as(Examining)
    context = Context(job, examining.options, dict(references), upcoming)
    return load_object(f"{examining.module}:build")(context)


def _examine(
    name: str, tool: Tool, question: str, family: str, text: str, sequences: list[str]
) -> list[Finding]:
    try:
        return [tool(Query(family, text, sequence)) for sequence in sequences]
    except Stopped:
        raise
    except UserError as error:
        raise UserError(f"the tool {name} failed on question {question}: {error}") from error
    except (Exception, SystemExit) as error:
        log.exception("the tool %s raised", name)
        raise UserError(f"the tool {name} failed on question {question}: {error!r}") from error
