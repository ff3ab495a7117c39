"""The model that a job was planned with. Imports no torch."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.hub.files import folder_revision, is_whole


@dataclass(frozen=True)
class ModelHandle:
    settings: Model
    folder: Path
    """The weights and tokenizer. An endpoint has none."""
    revision: str
    """A hub commit, or a digest of a local folder: it changes when the weights do."""
    origin: str | None = None
    """`hub`, `folder` or `endpoint`, for a model that was planned."""

    @classmethod
    def at(cls, model: Model, revision: str, origin: str, downloads: str) -> "ModelHandle":
        folder = Path(downloads, model.source, revision) if origin == "hub" else Path(model.source)
        return cls(model, folder.expanduser(), revision, origin)

    def require_unchanged(self) -> None:
        """Also call it before saving results, since loaded weights can be memory-mapped from their file."""
        with suppress(OSError, UserError):
            if self.origin != "folder" or folder_revision(self.folder) == self.revision:
                return
        raise UserError(
            f"the model in {self.folder} changed after the run was planned; start snakemake again"
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """What is read from the folder in this block is the model that was planned."""
        if self.origin == "hub" and not is_whole(self.folder):
            raise UserError(
                f"files of {self.settings.source} are missing from {self.folder}; "
                "run `snakemake download` to fetch the same commit again"
            )
        self.require_unchanged()
        try:
            yield
        finally:
            self.require_unchanged()
