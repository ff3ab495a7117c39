"""`selection.families` and `selection.suites`: where questions come from."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from fullgroup.config.base import Distinct, KeyProblem, Name, Section
from fullgroup.config.limits import MAX_SEQUENCE
from fullgroup.config.reading import Reading

SPLITS = ("train", "dev", "test")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, dict | str) else value


class Location(Section):
    path: str | None = None
    """A local file, or a folder with `files`."""
    url: str | None = Field(None, pattern=r"^https?://")
    """A file to download, with `sha256`."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    """The checksum of the file at `url`, by which it is also found in `folders.mirror`."""
    hub: str | None = None
    """A data set on the Hugging Face hub, with `files`."""
    revision: str = "main"
    """The hub data set's commit, tag or branch."""
    files: Annotated[list[str], BeforeValidator(_listed)] = Field(["*.parquet"], min_length=1)
    """Which files of the hub data set or folder to read: a pattern, or a list. `*` also matches `/`."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(place is not None for place in (self.path, self.url, self.hub)) != 1:
            raise ValueError("give exactly one of `path`, `url` and `hub`")
        if (self.url is None) != (self.sha256 is None):
            raise KeyProblem("sha256", "`url` and `sha256` go together")
        return self


class Layout(Reading):
    """How a source's files are read."""

    format: Literal["auto", "table", "fasta", "lines"] = "auto"
    """`auto` goes by the file's content. `lines` is one sequence a line."""
    sequence_column: str = "sequence"
    """A table's column of sequences."""
    label_column: str = "label"
    """A table's column of labels. A FASTA record's label is the last word of its header."""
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
        if (self.label is not None) + bool(self.label_cycle) + bool(self.label_cuts) > 1:
            raise ValueError("give only one of `label`, `label_cycle` and `label_cuts`")
        if self.label_cuts != sorted(set(self.label_cuts)):
            raise KeyProblem("label_cuts", "the cuts must ascend")
        if self.format == "lines" and self.label is None and not self.label_cycle:
            raise KeyProblem("label", "a file of lines has no labels; give `label` or `label_cycle`")
        return self


class Source(Layout, Location):
    substitute: str | None = None
    """What this source stands in for, if it is not the data that a paper used."""


Sources = Annotated[list[Source], BeforeValidator(_listed)]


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


class Suite(Section):
    loader: Literal["families", "genomeqa"] = "families"
    """Make questions from labelled sequences, or load GenomeQA's."""
    families: Annotated[list[Name], Distinct] = []
    """Keys of `selection.families`. For `genomeqa` they are the values of `subtasks`."""
    questions: Counts
    """Questions in each split, over all families."""
    seed: NonNegativeInt = 0
    """Decides which sequences become references and questions."""
    test_draw: NonNegativeInt = 0
    """Raise it for test questions that no lower draw had. Train, dev and references stay as they are."""
    source: Location | None = None
    """For `genomeqa`: its Parquet files, under `binary/` and `mcq/`."""
    subtasks: dict[str, Name | None] = {}
    """For `genomeqa`: the family that gives each subtask its references; null leaves a subtask out."""
    crop: int = Field(1000, ge=1, le=MAX_SEQUENCE)
    """For `genomeqa`: bases kept from the centre of each sequence."""
    answer_format: Literal["auto", "text", "letter", "index0", "index1"] = "auto"
    """For `genomeqa`: how to read files that have one `answer` column."""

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
        return raw

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not any(getattr(self.questions, split) for split in SPLITS):
            raise KeyProblem("questions", "ask for train, dev or test questions")
        if self.loader == "genomeqa":
            if self.source is None:
                raise KeyProblem("source", "this suite has no source; say where GenomeQA's files are")
            if not any(self.subtasks.values()):
                raise KeyProblem("subtasks", "no subtask has a reference set; name a family for each")
            return self
        if not self.families:
            raise KeyProblem("families", "this suite has no source; name at least one family")
        for key in ("source", "subtasks", "crop", "answer_format"):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise KeyProblem(key, "only `loader: genomeqa` uses this key; a family has its own settings")
        return self
