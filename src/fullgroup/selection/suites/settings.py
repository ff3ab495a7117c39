"""The settings from which each loader builds a suite."""

from pydantic import BaseModel, RootModel

from fullgroup.config.question_files import QuestionFile
from fullgroup.config.suites import LabelFile, Layout
from fullgroup.readers.answers import AnswerFormat
from fullgroup.store.data_files import Place


class PlacedLabels(LabelFile):
    place: Place


class PlacedSource(Layout):
    place: Place
    label_file: PlacedLabels | None = None


class FamilyData(BaseModel):
    reference_size: int
    labels: dict[str, str | None]
    crop: int
    drop_shorter: bool
    references: list[PlacedSource]
    # A family that only gives references has none of these.
    source: list[PlacedSource] = []
    shapes: list[str] = []
    question: str = ""
    sequence_question: str = ""
    options: int = 0


class FamilySuiteSettings(BaseModel, extra="forbid"):
    suite: str
    seed: int
    test_draw: int
    questions: dict[str, int]
    families: dict[str, FamilyData]


class GenomeQASettings(FamilySuiteSettings):
    source: Place
    subtasks: dict[str, str | None]
    crop: int
    answer_format: AnswerFormat


class FileSuiteSettings(BaseModel, extra="forbid"):
    suite: str
    seed: int
    questions: dict[str, int] | None
    source: Place
    file: QuestionFile
    is_numeric: bool


class SuiteSettings(RootModel[FamilySuiteSettings | GenomeQASettings | FileSuiteSettings]):
    """One loader's. Each forbids the others' keys, so exactly one fits."""
