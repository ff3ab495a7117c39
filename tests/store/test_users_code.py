import contextlib
import os
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest

from fullgroup.errors import UserError
from fullgroup.locations import PACKAGE
from fullgroup.store.fingerprint import digest
from fullgroup.store.versions.lock import Code


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def edited(files, old, new):
    files = {name: dedent(text) for name, text in files.items()}
    assert sum(text.count(old) for text in files.values()) == 1
    return {name: text.replace(old, new) for name, text in files.items()}


USERS = {
    "own/__init__.py": "START = 1",
    "own/tool.py": '''
        """Doc."""
        import importlib, json, os, sys
        from pathlib import Path

        HERE = Path(__file__).resolve().parent
        sys.path.insert(0, str(HERE.parent / "lib"))
        sys.path += [os.path.join(os.path.dirname(__file__), "..", "vendor")]

        def run(x):
            from . import scale
            import added, vendored
            named = importlib.import_module(".named", __package__)
            return x * scale.K * added.K * vendored.K * named.K

        def by_name(name):
            return importlib.import_module(name).K
        ''',
    "own/scale.py": "import beside\nK = 2\n",
    "own/named.py": "K = 3",
    "own/unrelated.py": "K = 4",
    "lib/added.py": "K = 5",
    "vendor/vendored/__init__.py": "K = 6",
    "beside.py": "TEMPLATE = 'Say {x}'\n",
}


def of_users(folder, files):
    write(folder, files)
    with contextlib.chdir(folder):
        return Code.of([], ["own.tool:run"]).digest


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("Doc.", "Other words.", False),
        ("def run(x):", '# note\n\ndef run(\n x,\n):\n    """New."""', False),
        ("K = 4", "K = 9", False),
        ("x * ", "x + ", True),
        ("K = 2", "K = 2.0", True),
        ("Say", "Tell", True),
        ("(name).K", "(name).L", True),
        *[(f"= {number}", "= 9", True) for number in (1, 3, 5, 6)],
    ],
)
def test_all_that_a_users_module_imports_of_theirs_counts_whole(tmp_path, old, new, differs):
    after = of_users(tmp_path / "after", edited(USERS, old, new))
    assert (after != of_users(tmp_path / "before", USERS)) == differs


def test_broken_or_missing_code_is_named(tmp_path):
    with pytest.raises(UserError, match="scale.py, line 2"):
        of_users(tmp_path, USERS | {"own/scale.py": "\nK = = 2"})
    with pytest.raises(UserError, match="cannot find the module 'nowhere'"):
        Code.of([], ["nowhere:run"])


def python(folder, line):
    code = f"from fullgroup.store.plugins import load_object\n{line}"
    usual = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=usual, capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines()[-1]


def replace_unseen(path, old, new):
    """Leaves the size and the time as they were."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_users_module_that_the_fingerprint_cannot_see_stops_the_job(tmp_path):
    write(tmp_path, USERS)
    assert python(tmp_path, "print(load_object('own.tool:by_name')('own.named'))") == "3"
    said = python(tmp_path, "load_object('own.tool:by_name')('own.unrelated')")
    assert "UserError" in said and "own/unrelated.py" in said


def test_stale_bytecode_of_a_users_module_does_not_run(tmp_path):
    write(tmp_path, USERS)
    assert python(tmp_path, "import own.tool; print(own.tool.run(1))") == "180"
    replace_unseen(tmp_path / "lib/added.py", "5", "7")
    assert python(tmp_path, "import own.tool; print(own.tool.run(1))") == "180"
    assert python(tmp_path, "print(load_object('own.tool:run')(1))") == "252"


def test_stale_bytecode_of_the_package_does_not_run(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "fullgroup", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "extra.py").write_text("K = 5")
    line = "from fullgroup.store.versions.bytecode import *; check_by_content(['fullgroup']); "
    line += "print(load_object('fullgroup.extra:K'))"
    assert python(tmp_path, line) == "5"
    replace_unseen(copy / "extra.py", "5", "7")
    assert python(tmp_path, line) == "7"


def test_settings_are_blind_to_key_order_but_not_to_swapped_values():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1}) != digest({"a": 2, "b": 1})
