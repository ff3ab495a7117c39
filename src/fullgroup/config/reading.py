"""The keys that settle how a file is read, where its content leaves a doubt."""

from typing import Literal

from pydantic import Field, field_validator

from fullgroup.config.base import Section


class Reading(Section):
    encoding: str | None = None
    """The file's encoding, by a name that Python knows, such as `cp1250` or `shift_jis`."""
    delimiter: str | None = Field(None, pattern=r'^[^"\r\n]$')
    """The character between a table's cells. A tab is `"\\t"`."""
    quoting: Literal["csv", "none"] | None = None
    """Whether double quotes enclose a cell, as in CSV, or are text like any other."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers that are written as text."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    header: list[str] | None = Field(None, min_length=1)
    """The columns' names, for a table or sheet that has no header, or for JSON rows that are lists."""
    key: str | None = None
    """In a JSON file that is one object, the key that holds the rows."""

    @field_validator("encoding")
    @classmethod
    def _python_knows_it(cls, name: str | None) -> str | None:
        try:
            "a".encode("utf-8" if name is None else name)
        except LookupError:
            raise ValueError(f"{name!r} is not the name of an encoding") from None
        return name


AUTOMATIC = Reading()
