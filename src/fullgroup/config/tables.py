"""The `tables` section: a user's own queries."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from fullgroup.config.base import Section


class OwnTable(Section):
    file: str | None = None
    """A file with one SELECT, in DuckDB's SQL. `name: file.sql` is short for this."""
    sql: str | None = None
    """The query itself, as a pack holds it."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.sql is None):
            raise ValueError("give exactly one of `file` and `sql`")
        return self


def _file_shorthand(given: Any) -> Any:
    return {"file": given} if isinstance(given, str) else given


TableEntry = Annotated[OwnTable, BeforeValidator(_file_shorthand, OwnTable | str)]
