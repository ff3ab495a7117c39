"""The `stats` section."""

from pydantic import Field

from fullgroup.config.base import Section


class Stats(Section):
    confidence: float = Field(0.95, gt=0, lt=1)
    """The level of every interval; tests reject at one minus this."""
    resamples: int = Field(2000, ge=100)
    """Has no effect: the variance over all possible resamples is computed exactly."""
