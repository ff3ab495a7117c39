"""What the jobs are given that build questions, run tools on them and answer them."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.selection import Reasoner
from fullgroup.config.suites import Layout
from fullgroup.readers.answers import AnswerFormat


class Download(BaseModel):
    """From `url`, or else from `hub`."""

    url: str | None = None
    sha256: str = ""
    hub: str = ""
    revision: str = ""
    files: list[str] = []


class Place(BaseModel):
    """A download, by the name of the input that is its manifest; or else local files."""

    download: str | None = None
    path: str = ""
    files: list[str] = []
    checksums: dict[str, str] = {}


class PlacedSource(Layout):
    place: Place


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


class Examining(BaseModel):
    tool: str
    module: str
    options: dict[str, JsonValue]


class Asking(BaseModel):
    answering: Reasoner
    tools: list[str]


class Answering(Asking):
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
