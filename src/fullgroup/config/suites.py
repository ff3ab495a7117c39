"""`selection.families` and `selection.suites`: where questions come from."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from fullgroup.config.base import Distinct, KeyProblem, Name, Section
from fullgroup.config.limits import MAX_SEQUENCE
from fullgroup.config.locations import Location, listed
from fullgroup.config.question_files import QuestionFile
from fullgroup.config.reading import Reading
from fullgroup.config.reasoners import Grading

SPLITS = ("train", "dev", "test")


def _path_shorthand(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


class LabelFile(Reading):
    id_column: str = "id"
    """Matches a FASTA record's id, or the source's own `id_column`. Without ids, labels go in order."""
    label_column: str = "label"
    """The column of labels."""


class LabelSource(LabelFile, Location):
    """A table of ids and labels, or one label a line."""


class Layout(Reading):
    """How a source's files are read."""

    format: Literal["auto", "table", "fasta", "lines"] = "auto"
    """`auto` goes by the file's content. `lines` is one sequence a line."""
    sequence_column: str = "sequence"
    """A table's column of sequences."""
    label_column: str = "label"
    """A table's column of labels. A FASTA record's label is usually the last word of its header."""
    label_pattern: str | None = None
    """A regular expression that finds the label in a FASTA header: its first group, or else its match."""
    id_column: str | None = None
    """A table's column of ids, for `label_file` and `label_pattern`. Usually `id`."""
    where: dict[str, str] = {}
    """Keep only a table's rows with these values, by column."""
    label: str | None = None
    """One label for every sequence of this source."""
    label_cycle: list[str] = []
    """Labels that go to the sequences in turn, for files in which they alternate."""
    label_cuts: list[float] = []
    """Turns a column of numbers into labels: 0 below the first cut, 1 from there to the next, and so on."""
    expect: dict[
        Literal["gc", "cpg", "stop_depletion"],
        Annotated[list[str], Distinct, Field(min_length=2, max_length=2)],
    ] = Field({}, exclude_if=lambda given: not given)
    """By measure, two labels' words, the higher first. If the data say the reverse, the job stops."""

    @model_validator(mode="after")
    def _labels_have_one_origin(self) -> Self:
        file = getattr(self, "label_file", None)
        origins = [self.label is not None, self.label_cycle, self.label_cuts, self.label_pattern, file]
        if sum(map(bool, origins)) > 1:
            raise ValueError(
                "give only one of `label`, `label_cycle`, `label_cuts`, `label_pattern` and `label_file`"
            )
        try:
            re.compile(self.label_pattern or "")
        except re.error as error:
            raise KeyProblem("label_pattern", f"this is no regular expression: {error}") from None
        if self.label_cuts != sorted(set(self.label_cuts)):
            raise KeyProblem("label_cuts", "the cuts must ascend")
        if self.format == "lines" and self.label is None and not (self.label_cycle or file):
            raise KeyProblem(
                "label", "a file of lines has no labels; give `label`, `label_cycle` or `label_file`"
            )
        return self


class Source(Layout, Location):
    label_file: Annotated[LabelSource | None, BeforeValidator(_path_shorthand, LabelSource | str | None)] = (
        None
    )
    """A second file that has the labels: its path, or these keys."""
    substitute: str | None = None
    """What this source stands in for, if it is not the data that a paper used."""


Sources = Annotated[list[Source], BeforeValidator(listed)]


class Family(Section):
    source: Sources = Field(min_length=1)
    """Labelled sequences: one source, or a list."""
    references: Sources = []
    """Where the tools' reference set comes from; from `source` if left out."""
    reference_size: PositiveInt = 1000
    """Most references, equal for each label. From `source` they take at most half of the rarest label."""
    labels: dict[str, str | None] = {}
    """The word for each of the source's labels; null leaves a label out. As in the source if left out."""
    shapes: Annotated[list[Literal["label", "sequence"]], Distinct] = Field(["label"], min_length=1)
    """What the options are. Two shapes take turns."""
    question: str = Field("Which label fits this DNA sequence?", min_length=1)
    """The wording when the options are labels."""
    sequence_question: str = "Which of these DNA sequences has the label {label}?"
    """The wording when the options are sequences, with `{label}` in it."""
    options: int = Field(4, ge=2, le=26)
    """Options of a question; fewer where they are labels and the family has fewer."""
    crop: int = Field(1000, ge=1, le=MAX_SEQUENCE)
    """Bases kept from the centre of each sequence."""
    drop_shorter: bool = False
    """Leave out sequences shorter than `crop`, so that length gives no label away."""

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if "{label}" not in self.sequence_question:
            raise KeyProblem("sequence_question", "the wording must contain {label}")
        if self.labels and len(set(self.labels.values()) - {None}) < 2:
            raise KeyProblem("labels", "a family needs at least two different labels")
        return self


class Counts(Section):
    train: NonNegativeInt = 0
    """Training questions."""
    dev: NonNegativeInt = 0
    """Questions on which checkpoints are chosen."""
    test: NonNegativeInt = 0
    """Questions that are reported."""


class Suite(QuestionFile, Grading):
    loader: Literal["families", "genomeqa", "file"] = "families"
    """Questions from labelled sequences, GenomeQA's, or a file's, as is usual with only a `source`."""
    families: Annotated[list[Name], Distinct] = []
    """Keys of `selection.families`. For `genomeqa` they are the values of `subtasks`."""
    questions: Counts | None = None
    """Questions in each split, over all families. For `file` they are limits, and may be left out."""
    seed: NonNegativeInt = 0
    """Decides which sequences become references and questions."""
    test_draw: NonNegativeInt = 0
    """Raise it for test questions that no lower draw had. Train, dev and references stay as they are."""
    source: Annotated[Location | None, BeforeValidator(_path_shorthand, Location | str | None)] = None
    """For `file`: its path or place. For `genomeqa`: its Parquet files, under `binary/` and `mcq/`."""
    subtasks: dict[str, Name | None] = {}
    """For `genomeqa`: the family that gives each subtask its references; null leaves a subtask out."""
    crop: int = Field(1000, ge=1, le=MAX_SEQUENCE)
    """For `genomeqa`: bases kept from the centre of each sequence."""

    @model_validator(mode="before")
    @classmethod
    def _subtasks_name_the_families(cls, raw: Any) -> Any:
        if (
            isinstance(raw, dict)
            and raw.get("loader") == "genomeqa"
            and isinstance(raw.get("subtasks"), dict)
        ):
            named = {str(name) for name in raw["subtasks"].values() if name is not None}
            return raw | {"families": sorted(named)}
        if isinstance(raw, dict) and raw.get("source") and not {"loader", "families"} & raw.keys():
            return raw | {"loader": "file"}
        return raw

    def has(self, split: str) -> bool:
        return self.questions is None or bool(getattr(self.questions, split))

    def _refuse(self, keys: Iterable[str], cause: str) -> None:
        for key in keys:
            if getattr(self, key) != type(self).model_fields[key].default:
                raise KeyProblem(key, cause)

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.questions is None and self.loader != "file":
            raise KeyProblem("questions", "this key is required")
        if not any(map(self.has, SPLITS)):
            raise KeyProblem("questions", "ask for train, dev or test questions")
        if self.loader == "file":
            if self.source is None:
                raise KeyProblem("source", "this suite has no source; say where its file is")
            self._refuse(
                ("families", "subtasks", "crop", "test_draw"), "`loader: file` does not use this key"
            )
            self._refuse(["tolerance"] * (self.grader != "numeric"), "only `grader: numeric` uses this key")
            return self
        own = (QuestionFile.model_fields.keys() | Grading.model_fields.keys()) - {"answer_format"}
        self._refuse(sorted(own), "only `loader: file` uses this key")
        if self.loader == "genomeqa":
            if self.source is None:
                raise KeyProblem("source", "this suite has no source; say where GenomeQA's files are")
            if not any(self.subtasks.values()):
                raise KeyProblem("subtasks", "no subtask has a reference set; name a family for each")
            return self
        if not self.families:
            raise KeyProblem("families", "this suite has no source; name at least one family")
        cause = "only `loader: genomeqa` uses this key; a family has its own settings"
        self._refuse(("source", "subtasks", "crop", "answer_format"), cause)
        return self
