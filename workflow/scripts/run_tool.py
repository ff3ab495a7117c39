"""One tool's evidence on a suite's questions, and the option that it would pick by itself."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import ToolSettings
from fullgroup.selection.tools.base import ToolContext
from fullgroup.selection.tools.run import examine_questions
from fullgroup.selection.tools.verdicts import verdict_row


def main(job: Job[ToolSettings]) -> None:
    tool, questions = job.settings.tool, [Question(**row) for row in job.read("questions")]
    encoder = job.model if "model" in job.inputs else None
    context = ToolContext(job.settings.options, job.read("references"), job.inputs, job.workspace, encoder)
    verdicts, evidence = [], []
    for question, findings in zip(questions, examine_questions(tool, context, questions), strict=True):
        verdicts.append(verdict_row(tool, question, findings))
        evidence.append(question.key | {"tool": tool, "entries": [finding.text for finding in findings]})
    job.write("verdicts", verdicts)
    job.write("evidence", evidence)
