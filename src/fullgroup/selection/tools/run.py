"""Runs one tool on a suite's questions, or on one question from outside the study."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

from fullgroup.config.limits import MAX_SEQUENCE
from fullgroup.errors import UserError
from fullgroup.parts import load_part
from fullgroup.progress import progress_bar
from fullgroup.selection.questions import Question
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext
from fullgroup.store.cache import AnswerCache
from fullgroup.store.interrupts import Stopped

log = logging.getLogger(__name__)


def examine_questions(name: str, context: ToolContext, questions: Sequence[Question]) -> list[list[Finding]]:
    """Findings are saved as they come, so that a stopped job goes on where it was."""
    tool = _load_tool(name, context, [sequence for question in questions for sequence in question.sequences])
    workspace = context.workspace
    with AnswerCache(workspace.state, name, workspace.clock) as cache:
        pending = [question for question in questions if question.question_id not in cache]
        with progress_bar(name, len(questions), "question", len(questions) - len(pending)) as bar:
            for one in pending:
                findings = _examine(name, tool, one.question_id, one.family, one.text, one.subjects)
                cache[one.question_id] = [asdict(finding) for finding in findings]
                bar.update()
                if workspace.clock.due():
                    workspace.note_saved(bar.n, len(questions), "question")
                    cache.save_if_due()
        return [[Finding(**saved) for saved in cache[question.question_id]] for question in questions]


def consult_tool(name: str, context: ToolContext, family: str, text: str, sequences: list[str]) -> list[str]:
    """The tool's evidence on a new question: one entry for each clean sequence."""
    if (longest := max(map(len, sequences), default=0)) > MAX_SEQUENCE:
        raise UserError(f"a sequence has {longest:,} bases, and the limit is {MAX_SEQUENCE:,}")
    tool = _load_tool(name, context, sequences)
    return [finding.text for finding in _examine(name, tool, repr(text), family, text, sequences)]


def _load_tool(name: str, context: ToolContext, upcoming: list[str]) -> Tool:
    build = load_part("tool", "own" if "function" in context.options else name)
    return build(replace(context, upcoming=upcoming))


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
