"""A suite that is a file of questions about anything."""

from typing import Literal

from fullgroup.config.base import Section
from fullgroup.config.reading import Reading


class QuestionColumns(Section):
    """Where the file's names differ from the usual ones."""

    question: str | None = None
    """Usually `question` or `prompt`."""
    answer: str | None = None
    """The right option; or the answer as text, or a list of accepted ones. Usually `answer` or `answers`."""
    options: str | list[str] | None = None
    """A list, or a column for each; none for a free-text answer. Usually `options` or `choices`."""
    family: str | None = None
    """The kind of question, for `best_per_family` and the tables by family. Usually `family`."""
    id: str | None = None
    """Usually `question_id` or `id`; a digest of the question if there is none."""
    split: str | None = None
    """`train`, `dev` or `test`. Usually `split`; splits that it lacks are drawn from `train`."""


class QuestionFile(Reading):
    columns: QuestionColumns = QuestionColumns()
    """For `file`: the names of its columns."""
    group_by: str | None = None
    """For `file`: a column whose equal values stay in one split."""
    answer_format: Literal["auto", "text", "letter", "index0", "index1"] = "auto"
    """For `file` and `genomeqa`: how an `answer` column names an option."""
