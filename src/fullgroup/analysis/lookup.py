"""A job's way to one table's declaration."""

from fullgroup.analysis.sources import Query
from fullgroup.store.plugins import load_object


def declared_table(name: str) -> Query:
    """Loaded by import path, so that the other declarations stay out of the job's fingerprint."""
    query: Query = load_object("fullgroup.analysis.catalog:TABLES")[name].sql
    return query
