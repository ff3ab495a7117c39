"""What the jobs are given that build questions, run tools on them and answer them."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.question_files import Grading, QuestionFile
from fullgroup.config.selection import Reasoner
from fullgroup.config.suites import LabelFile, Layout
from fullgroup.readers.answers import AnswerFormat
from fullgroup.store.data_files import Place
from fullgroup.training.settings import SubsetReward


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


class Drawing(BaseModel):
    suite: str
    seed: int
    test_draw: int
    questions: dict[str, int]
    families: dict[str, FamilyData]


class GenomeQADrawing(Drawing):
    source: Place
    subtasks: dict[str, str | None]
    crop: int
    answer_format: AnswerFormat


class FileDrawing(BaseModel):
    suite: str
    seed: int
    questions: dict[str, int] | None
    source: Place
    file: QuestionFile
    is_numeric: bool


class Examining(BaseModel):
    tool: str
    module: str
    options: dict[str, JsonValue]


class ReasonerSettings(BaseModel):
    answering: Reasoner
    tools: list[str]
    template: str | None = None


class Answering(ReasonerSettings):
    grading: Grading = Grading()
    reasoner: str
    library: str
    evidence: str
    split: str
    start: int = 0
    stop: int | None = None


class SubsetBaselines(BaseModel):
    library: str
    tools: int
    seeds: list[int]
    costs: list[float] | None = None


class SubsetTfidf(BaseModel):
    library: str
    bases: int | None
    reward: SubsetReward
