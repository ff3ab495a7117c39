"""A user's own code, such as a tool or a reward, which the config names as `module:function`."""

import logging
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from fullgroup.errors import UserError
from fullgroup.locations import PACKAGE
from fullgroup.store.versions.bytecode import check_by_content
from fullgroup.store.versions.users import is_installed, own_modules

log = logging.getLogger(__name__)

_covered: dict[Path, bytes] = {}
"""The users' files that a fingerprint covers, as they were when their code was first asked for."""


def load_object(path: str) -> Any:
    """`package.module:name`, from the study's folder or the Python environment."""
    module, _, name = path.partition(":")
    if module.startswith("fullgroup."):
        return getattr(import_module(module), name)
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        if module not in sys.modules:
            _cover(module)
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, UserError) as error:
        raise UserError(f"cannot load {path}: {error}") from error


def _cover(module: str) -> None:
    for path, own in own_modules([module]).items():
        _covered[path] = own.source
        check_by_content([own.name.partition(".")[0]])
        with suppress(OSError):  # for a file that is loaded by its path
            Path(cache_from_source(str(path))).unlink()
    invalidate_caches()
    _listen()


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Stops a user's code from loading a file of theirs whose edits would go unnoticed."""
    if event != "exec" or not isinstance(code := arguments[0], CodeType) or code.co_name != "<module>":
        return
    if (loader := _loader(sys._getframe(1))) not in _covered:
        return
    path = Path(code.co_filename).resolve()
    if path in _covered:
        if path.read_bytes() != _covered[path]:
            raise UserError(f"{path} changed while this job ran; start snakemake again")
    elif path.is_file() and not is_installed(path) and not path.is_relative_to(PACKAGE):
        cause = (
            f"{loader} loads {path} in a way that cannot be followed, so an edit of it would re-run nothing; "
            "name it in an `import` line, and put its folder on PYTHONPATH if it is not the study's"
        )
        log.error("%s", cause)  # the user's code may catch the error
        raise UserError(cause)


def _loader(frame: FrameType | None) -> Path | None:
    """The file whose code asked for a module."""
    while frame and str(frame.f_globals.get("__name__")).startswith(
        ("importlib", "_frozen", "runpy", "pkgutil")
    ):
        frame = frame.f_back
    return Path(frame.f_code.co_filename).resolve() if frame else None
