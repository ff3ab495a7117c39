"""What one table needs of a study's records."""

from fullgroup.analysis.declarations.table import Needs, pick

__all__ = ["Needs", "pick"]
