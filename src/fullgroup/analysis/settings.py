"""What the jobs of analysis are given."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.dining import RewardFormula
from fullgroup.config.stats import Stats


class OwnSql(BaseModel):
    """A user's query, with the files of `sql/shared/` that it names."""

    query: str
    shared: list[str]


class TableSettings(BaseModel):
    name: str
    sql: str
    """The digest of the table's `statements`."""
    context: dict[str, list[dict[str, JsonValue]]]
    stats: Stats
    own: OwnSql | None = None
    rewards: list[RewardFormula] = []
    """The built-in rewards to score episodes by."""
    checksums: str | None = None
    """The digest of the records, where they come from a pack."""


class FigureSettings(BaseModel):
    name: str
    confidence: float


class ReportSettings(BaseModel):
    config: dict[str, JsonValue]
    templates: str
    """The digest of the page's templates."""
    abouts: dict[str, str] | None = None
    """What each of the user's tables says of itself."""
    records: int
    study_fingerprint: str
    checksums: str | None = None
    """As for a table."""
