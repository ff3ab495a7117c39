"""How many parameters a model has, by its files. Imports no torch."""

import math
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.hub.download import pinned_folder
from fullgroup.models.hub.files import local_files


def model_billions(model: Model, downloads: str) -> float | None:
    """What its files hold, or its `billions` if that is more. None if it has neither yet."""
    own = Path(model.source).expanduser()
    folder = own if own.is_dir() else pinned_folder(model.source, model.revision, Path(downloads))
    with suppress(OSError, UserError, SafetensorError):  # its download names what is wrong
        return max(billions_in(folder), model.billions or 0)
    return model.billions


def billions_in(folder: Path) -> float:
    return sum(_parameters(folder / name) for name in local_files(folder)) / 1e9


def _parameters(path: Path) -> float:
    if path.suffix == ".safetensors":
        with safe_open(path, framework="numpy") as weights:
            return sum(math.prod(weights.get_slice(name).get_shape()) for name in list(weights.keys()))
    return path.stat().st_size / 2 if path.suffix == ".bin" else 0  # at most, as if in 16 bits
