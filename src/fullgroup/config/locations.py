"""Where a data file is: on this machine, at a URL, or on the hub."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from fullgroup.config.base import KeyProblem, Section


def listed(value: Any) -> Any:
    return [value] if isinstance(value, dict | str) else value


class Location(Section):
    path: str | None = None
    """A local file, or a folder with `files`."""
    url: str | None = Field(None, pattern=r"^https?://")
    """A file to download, with `sha256`."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    """The checksum of the file at `url`, by which it is also found in `folders.mirror`."""
    hub: str | None = None
    """A data set on the Hugging Face hub, with `files`."""
    revision: str = "main"
    """The hub data set's commit, tag or branch."""
    files: Annotated[list[str], BeforeValidator(listed)] = Field(["*.parquet"], min_length=1)
    """Which files of the hub data set or folder to read: a pattern, or a list. `*` also matches `/`."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(place is not None for place in (self.path, self.url, self.hub)) != 1:
            raise ValueError("give exactly one of `path`, `url` and `hub`")
        if (self.url is None) != (self.sha256 is None):
            raise KeyProblem("sha256", "`url` and `sha256` go together")
        return self
