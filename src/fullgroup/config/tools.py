"""`selection.tools`: each tool's settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, NonNegativeFloat, PositiveInt, model_validator

from fullgroup.config.base import Distinct, ImportPath, KeyProblem, Name, Section, require_known
from fullgroup.config.locations import Location

DESCRIPTIONS = {
    "composition": "measures length, GC content, CpG ratio, GC skew, common 3-mers and codon use",
    "motifs": "finds transcription factor binding motifs on both strands",
    "splice": "finds and scores splice donor and acceptor sites on both strands",
    "expert": "predicts a label from the most similar labelled sequences",
    "homology": "aligns the sequence with labelled sequences and reports close matches",
}


class Motifs(Section):
    release: str = Field("JASPAR2024", pattern=r"^JASPAR\d{4}$")
    """The JASPAR release, as pyjaspar names it."""
    matrices: Annotated[list[str], Distinct] = []
    """JASPAR ids to scan. With neither these nor `files`, all of CORE vertebrates."""
    files: list[Location] = []
    """Further motifs, in JASPAR, MEME or TRANSFAC format."""
    p_value: float = Field(1e-4, gt=0, lt=1)
    """A hit's p-value is below this."""
    top: PositiveInt = 5
    """Factors that a full report lists."""


class MaxEntTables(Section):
    donor: Location
    """`score5_matrix.txt`, as maxentpy ships it."""
    acceptor: Location
    """`score3_matrix.txt`, as maxentpy ships it."""


class Splice(Section):
    maxent: MaxEntTables | None = None
    """MaxEntScan's tables. Without them, a model is fitted on the training suite's references."""
    donor_label: str = "donor"
    """For fitting: the label of references whose intron starts at their centre."""
    acceptor_label: str = "acceptor"
    """For fitting: the label of references whose intron ends at their centre."""
    threshold: float = 6.0
    """A site scores above this, in bits."""
    top: PositiveInt = 3
    """Sites that a full report lists."""


class Expert(Section):
    encoder: Name | None = None
    """A key of `models`, whose mean-pooled states embed a sequence; k-mer frequencies if left out."""
    kmer: int = Field(4, ge=1, le=7)
    """The k of k-mer frequencies."""
    neighbours: PositiveInt = 15
    """References that vote."""


class Homology(Section):
    seed: int = Field(11, ge=4, le=31)
    """Length of the exact matches that make a reference a candidate."""
    candidates: PositiveInt = 10
    """References that are aligned: those with the most seeds."""
    min_identity: float = Field(0.6, ge=0, le=1)
    """A hit's least share of identical alignment columns."""
    max_identity: float = Field(0.995, ge=0, le=1)
    """Hits above this are dropped, as copies of the sequence itself."""
    min_coverage: float = Field(0.3, ge=0, le=1)
    """The least share of the sequence that a hit covers."""
    top: PositiveInt = 3
    """Hits that a full report lists."""


class OwnTool(Section):
    function: ImportPath
    """`module:function`, which takes a sequence, or a question that has none, and returns its evidence."""
    description: str = ""
    """What a selector with `tool_names: described` is told."""
    cost: NonNegativeFloat = 1
    """What a call costs, in any unit. The `parsimony` reward charges a subset its share of the library's."""
    settings: dict[str, JsonValue] = {}
    """Keyword arguments of the function."""


def _function_shorthand(given: Any) -> Any:
    return {"function": given} if isinstance(given, str) else given


class Tools(Section):
    report: Literal["full", "brief"] = "full"
    """Figures and several hits, or one plain sentence, which small reasoners follow better."""
    motifs: Motifs = Motifs()
    """The motif scan."""
    splice: Splice = Splice()
    """The splice-site scan."""
    expert: Expert = Expert()
    """The nearest-neighbour classifier."""
    homology: Homology = Homology()
    """The alignment search."""
    own: dict[Name, Annotated[OwnTool, BeforeValidator(_function_shorthand, OwnTool | ImportPath)]] = {}
    """Your own tools, under the names that a library uses: each `module:function`, or these keys."""
    costs: dict[Name, NonNegativeFloat] = {}
    """The `cost` of built-in tools, which is otherwise 1."""

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        for name in self.own.keys() & DESCRIPTIONS.keys():
            raise KeyProblem(f"own.{name}", "a built-in tool has this name")
        for name in self.costs:
            require_known("costs", "built-in tool", name, DESCRIPTIONS)
        return self

    def cost(self, name: str) -> float:
        return float(self.own[name].cost if name in self.own else self.costs.get(name, 1))

    def names(self) -> list[str]:
        return [*DESCRIPTIONS, *sorted(self.own)]

    def description(self, name: str) -> str:
        """What a selector with `tool_names: described` is told about a tool."""
        return self.own[name].description if name in self.own else DESCRIPTIONS[name]

    def model_references(self) -> dict[str, str]:
        """The keys of `models` that tools use, by key path below `selection.tools`."""
        return {"expert.encoder": self.expert.encoder} if self.expert.encoder else {}
