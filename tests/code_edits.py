"""Lets a test plan a study as if fullgroup's code or its lock had been edited."""

import shutil
from contextlib import contextmanager

import pytest

from fullgroup.locations import PACKAGE
from fullgroup.store.versions import hashing, lock

NEGATED_LOSS = (
    "training/objectives.py",
    "return -((log_q.exp() * rewards)",
    "return ((log_q.exp() * rewards)",
)
SCALE_FREE = ("config/objectives.py", "scale_free: bool = False", "scale_free: bool = True")
RENAMED_CONSTANT = ("store/records.py", "FORMAT_VERSION", "_FORMAT")


def forget():
    hashing._module.cache_clear()
    lock.read_lock.cache_clear()


@contextmanager
def edited(folder, *edits):
    """Each edit is a file of the package, a text in it, and what takes its place."""
    package = shutil.copytree(PACKAGE, folder / "fullgroup", ignore=shutil.ignore_patterns("*.pyc"))
    for name, old, new in edits:
        assert old in (text := (package / name).read_text()), name
        (package / name).write_text(text.replace(old, new))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hashing, "PACKAGE", package)
        patch.setattr(lock, "LOCK", folder / shutil.copy(lock.LOCK, folder / "code.lock"))
        forget()
        try:
            yield
        finally:
            forget()


def make_versions(*raised):
    """Within `edited`."""
    for part in raised:
        lock.read_lock()[part]["version"] += 1
    lock.LOCK.write_text(lock.lock_text())
    forget()
