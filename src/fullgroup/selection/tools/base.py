"""What a tool is given and what it returns. A tool's module has `build(context) -> Tool`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from fullgroup.config.base import Section
from fullgroup.errors import UserError, suggest
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.store.data_files import Manifests, Place, placed_files
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace

ToolSection = TypeVar("ToolSection", bound=Section)


@dataclass(frozen=True)
class Query:
    """One sequence of a question, or its text if it has none. A tool sees neither options nor answer."""

    family: str
    text: str
    sequence: str


@dataclass(frozen=True)
class Finding:
    text: str
    """The evidence that the reasoner reads."""
    support: dict[str, float] = field(default_factory=dict)
    """A score for each label or name, which decides the tool's own verdict."""


Tool = Callable[[Query], Finding]


@dataclass(frozen=True)
class ToolContext:
    options: dict[str, Any]
    references: list[Row]
    manifests: Manifests
    workspace: Workspace
    encoder: ModelHandle | None = None
    upcoming: Sequence[str] = ()
    """The sequences that the tool will be asked about, for one that works faster on many at once."""

    @property
    def brief(self) -> bool:
        return self.options["brief"]

    def options_as(self, section: type[ToolSection]) -> ToolSection:
        """The tool's section of the config. Its data files come from `files`."""
        return section(**{k: v for k, v in self.options.items() if k not in ("brief", "files", "maxent")})

    def files(self, place: object) -> list[Path]:
        return placed_files(Place.model_validate(place), self.manifests)

    def references_of(self, family: str) -> list[tuple[str, str]]:
        """The family's sequences and labels."""
        if found := [(row["sequence"], row["label"]) for row in self.references if row["family"] == family]:
            return found
        families = dict.fromkeys(row["family"] for row in self.references)
        raise UserError(f"the family {family!r} has no reference set; {suggest(family, families)}")
