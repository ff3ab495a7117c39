"""What a part's hash covers, and how code.lock turns it into a version."""

import ast
import re
import shutil
import subprocess
import sys
from pkgutil import resolve_name
from textwrap import dedent

import pytest

import studies
from fullgroup.errors import UserError
from fullgroup.locations import PACKAGE
from fullgroup.parts import PARTS
from fullgroup.store.versions import hashing, lock
from fullgroup.store.versions.lock import Code, part_version

FILES = {
    "fullgroup/__init__.py": "",
    "fullgroup/config/limits.py": "LIMIT = 11",
    "fullgroup/pipeline/job.py": "from fullgroup.kit import other\nTRIES = 12",
    "fullgroup/kit/__init__.py": "MODE = 13",
    "fullgroup/kit/lazy.py": "def scale(x):\n    return x * 14\ndef never_called():\n    return 15",
    "fullgroup/kit/hints.py": "class Hint:\n    size = 16",
    "fullgroup/kit/other.py": "K = 17",
    "fullgroup/kit/sibling.py": "K = 18",
    "fullgroup/kit/work.py": '''
        """A module."""
        from typing import TYPE_CHECKING
        from fullgroup.config.limits import LIMIT
        from . import sibling

        if TYPE_CHECKING:
            from fullgroup.kit.hints import Hint

        def work(row: "Hint"):
            from fullgroup.kit.lazy import scale

            log.info("starting on %s", row.name)  # a remark
            if row.size > LIMIT:
                raise UserError(f"{row} is too long")
            if row.busy:
                raise Retry("it is busy", 19)
            bar = progress_bar("answering", 3, "answer")
            return scale("Answer briefly.")
        ''',
    "scripts/work.py": "import fullgroup.pipeline.job\nfrom fullgroup.kit.work import work\nwork(20)",
    "mine.py": "from fullgroup.kit.lazy import scale",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes the files, with one edit, and has them read afresh."""

    def write(old="", new=""):
        assert not old or sum(text.count(old) for text in FILES.values()) == 1
        for name, text in FILES.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dedent(text).replace(old, new))
        forget()
        return part_version("step.work", tmp_path / "scripts")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hashing, "PACKAGE", tmp_path / "fullgroup")
    monkeypatch.setattr(lock, "LOCK", tmp_path / "code.lock")
    lock.LOCK.touch()
    yield write
    forget()


def forget():
    hashing._module.cache_clear()
    lock.read_lock.cache_clear()


@pytest.mark.parametrize(
    "old",
    ["12", "16", "17", "A module.", "a remark", "starting on", "{row} is too", "it is busy", "answering"],
)
def test_comments_messages_planning_and_what_is_not_imported_change_no_hash(package, old):
    assert package(old, "99") == package()


@pytest.mark.parametrize("old", ["11", "13", "14", "15", "18", "19", "20", "Answer briefly", "row.size"])
def test_every_imported_module_counts_whole_and_so_does_the_config(package, old):
    assert package(old, "99") != package()


def test_a_part_goes_by_its_version_only_while_its_code_is_the_locks(package):
    lock.LOCK.write_text(f'"step.work" = {{ version = 3, hash = "{package()}" }}')
    assert package() == 3
    assert package("14", "99") not in (3, package("14", "98"))


def test_what_a_user_imports_of_the_package_counts_by_its_hash(package):
    def mine(*edit):
        package(*edit)
        return Code.of([], ["mine:scale"]).digest

    assert mine("17", "99") == mine() != mine("14", "99")


@pytest.mark.parametrize("text", ['"step.work" = { version = "two" }', "<<<<<<< HEAD"])
def test_a_damaged_lock_is_named(package, text):
    lock.LOCK.write_text(text)
    with pytest.raises(UserError, match="code.lock"):
        package()


def test_the_lock_is_up_to_date():
    assert lock.LOCK.read_text() == lock.lock_text(), "run `make versions`"


def test_the_changelog_names_each_raised_version():
    changelog = (studies.REPO / "CHANGELOG.md").read_text()
    raised = [part for part, entry in lock.read_lock().items() if entry["version"] > 1]
    assert [part for part in raised if f"`{part}`" not in changelog] == []


def test_every_part_names_code_that_is_there():
    here = {part: path for part, path in PARTS.items() if part != "engine.vllm"}
    assert all(resolve_name(path) is not None for path in here.values())


def test_hashing_needs_no_model_library():
    code = "import sys; from fullgroup.store.versions.lock import lock_text; lock_text(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fullgroup.store.versions.hashing" in loaded and "torch" not in loaded


class Reworder(ast.NodeTransformer):
    count = 0

    def visit_Call(self, node):
        name = ast.unparse(node.func) if node.args else ""
        if re.search(r"(Error|^log\.\w+|\.error|\.warn|\.add_note|^progress_bar)$", name):
            for part in ast.walk(node.args[0]):
                if isinstance(part, ast.Constant) and isinstance(part.value, str) and " " in part.value:
                    part.value += " (reworded)"
                    self.count += 1
        return self.generic_visit(node)


@pytest.mark.slow
def test_rewording_every_message_of_the_package_changes_no_hash(tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "fullgroup", ignore=shutil.ignore_patterns("__pycache__"))
    before, reworder = lock.lock_text(), Reworder()
    for path in copy.rglob("*.py"):
        path.write_text(ast.unparse(reworder.visit(ast.parse(path.read_bytes()))), "utf-8")
    monkeypatch.setattr(hashing, "PACKAGE", copy)
    forget()
    try:
        assert reworder.count > 200 and lock.lock_text() == before
    finally:
        forget()
