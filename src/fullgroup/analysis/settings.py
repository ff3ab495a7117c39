"""What the jobs of analysis are given."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.dining import RewardFormula
from fullgroup.config.stats import Stats


class TableSettings(BaseModel):
    name: str
    sql: str
    """The digest of the table's `statements`."""
    context: dict[str, list[dict[str, JsonValue]]]
    stats: Stats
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
    records: int
    study_fingerprint: str
    checksums: str | None = None
    """As for a table."""
