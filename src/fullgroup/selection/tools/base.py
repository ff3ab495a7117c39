"""What a tool is given and what it returns. A tool's module has `build(context) -> Tool`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fullgroup.errors import UserError, suggest
from fullgroup.pipeline.planned import PlannedJob, Settings
from fullgroup.store.data_files import Place, files_of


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
    """How strongly the tool backs each label or name. It decides what the tool alone would answer."""


Tool = Callable[[Query], Finding]


@dataclass(frozen=True)
class Context:
    job: PlannedJob
    options: dict[str, Any]
    references: dict[str, list[tuple[str, str]]]
    """Each family's sequences and labels."""
    upcoming: list[str]
    """The sequences that the tool will be asked about, for one that works faster on many at once."""

    @property
    def brief(self) -> bool:
        return self.options["brief"]

    def settings_as(self, section: type[Settings]) -> Settings:
        """The tool's section of the config. Its data files come from `files`."""
        return section(**{k: v for k, v in self.options.items() if k not in ("brief", "files", "maxent")})

    def files(self, place: object) -> list[Path]:
        return files_of(self.job, Place.model_validate(place))

    def references_of(self, family: str) -> list[tuple[str, str]]:
        if family not in self.references:
            raise UserError(f"the family {family!r} has no reference set; {suggest(family, self.references)}")
        return self.references[family]
