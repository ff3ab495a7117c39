import ast
import contextlib
import os
import re
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest

from fullgroup.errors import UserError
from fullgroup.locations import PACKAGE
from fullgroup.store import fingerprint
from fullgroup.store.fingerprint import code_fingerprint, digest


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def edited(files, old, new):
    files = {name: dedent(text) for name, text in files.items()}
    assert sum(text.count(old) for text in files.values()) == 1
    return {name: text.replace(old, new) for name, text in files.items()}


# The package's own code

OURS = {
    "fullgroup/__init__.py": "",
    "fullgroup/errors.py": "class UserError(ValueError): pass",
    "fullgroup/progress.py": "def progress_bar(description, total, unit): return 'bar'",
    "fullgroup/pipeline/queue.py": "LIMIT = 31",
    "fullgroup/pipeline/trials.py": "TRIES = 32",
    "fullgroup/kit/__init__.py": "import os\nos.environ['MODE'] = 'fast'",
    "fullgroup/kit/lazy.py": "def scale(x):\n    return x * 11\ndef shift(x):\n    return x + 12",
    "fullgroup/kit/hints.py": "class Hint:\n    size = 13\nclass Field:\n    size = 14",
    "fullgroup/kit/loaded.py": "def build():\n    return 15",
    "fullgroup/kit/base.py": """
        from dataclasses import dataclass, field
        from fullgroup.kit.hints import Field

        HANDLERS = {}
        HANDLERS["a"] = 16
        UNUSED = 17

        def register(function):
            HANDLERS[function.__name__] = function

        @register
        def registered():
            return 18

        @dataclass
        class Options:
            kind: Field
            rate: float = field(default=0.19, metadata={"help": "How fast."})

            def never_called(self):
                return 20

        def unrelated():
            return 21
        """,
    "fullgroup/job.py": '''
        """A job."""
        import logging
        import warnings
        from typing import TYPE_CHECKING

        from fullgroup.pipeline import queue
        from fullgroup.pipeline import trials
        from fullgroup.errors import UserError
        from fullgroup.kit import base
        from fullgroup.progress import progress_bar

        if TYPE_CHECKING:
            from fullgroup.kit.hints import Hint

        log = logging.getLogger(__name__)
        ADVICE = "ask someone"
        FORMS = {"letter": "a single letter"}

        class Retry(Exception):
            def __init__(self, message: str, wait: int):
                super().__init__(message)
                self.wait = wait

        class Run:
            def __init__(self, label: str):
                self._label = label

            def fit(self, what: str, prompt: str):
                log.info("fitting %s", what)
                return progress_bar(self._label, 3, "update"), prompt

        class _Reader:
            def __init__(self):
                self.doubts = {}

            def _doubt(self, row, cause: str):
                self.doubts.setdefault(cause, []).append(row.line)

            def read(self, row):
                self._doubt(row, "a row of totals")
                for cause, lines in self.doubts.items():
                    log.warning("%s on %s", cause, lines)

        def repair(files):
            found = {name: damage(file) for name, file in files.items()}
            for name, flaw in found.items():
                if flaw:
                    files.fetch(name, list(FORMS))
                    log.warning("%s: %s, %s", name, flaw, FORMS[name])

        def damage(row):
            if row.size < 22:
                return f"only {row.size} bytes"
            return None

        def hint(row):
            return "; try gaps" if row.gaps else ""

        def evidence(row):
            return f"The motif is {row.motif}"

        def require(row, where="the row"):
            if not row.ok:
                raise KeyError(f"{where} is bad")

        def audit(rows):
            faults = []
            for row in rows:
                if row.odd:
                    faults.append(f"{row} is odd")
            if faults:
                warnings.warn("; ".join(faults))

        def run(job, row: "Hint"):
            from fullgroup.kit import lazy

            log.info("starting on %s", job.queue.pop(0))
            why = "too long" if row.long else "too wide"
            if row.size > 23:
                raise UserError(f"the row is {why}{hint(row)}; {ADVICE}")
            if flaw := damage(row):
                raise row.error(f"damaged: {flaw}")
            if row.busy:
                raise Retry("it is busy", 24)
            require(row, "the first row")
            audit(job.rows)
            repair(job.files)
            _Reader().read(row)
            note = "it was checked"
            log.info(note)
            prompt, shown = "Answer briefly.", "asking now"
            log.debug(shown)
            for _ in range(2):
                job.write(last, note)
                last = "from the last round"
            lines = (line for line in job.lines)
            try:
                row.check()
            except OSError as error:
                error.add_note("while checking")
                log.warning("it failed: %s", error)
            Run("first label")
            fitting = Run("second label")
            fitting.fit("the head", "Be exact.")
            job.load("fullgroup.kit.loaded:build")
            job.write(evidence(row), prompt, lines, base.Options(), lazy.scale(1), queue.LIMIT, trials.TRIES)
        ''',
}
END = "    job.load("


@pytest.fixture
def of_ours(tmp_path, monkeypatch):
    def compute(files, root="fullgroup.job:run"):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        write(folder, files)
        monkeypatch.setattr(fingerprint, "PACKAGE", folder / "fullgroup")
        return code_fingerprint([str(folder / root) if ".py" in root else root])

    return compute


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(str(number), "99") for number in (12, 13, 15, 17, 21, 31)],
        ("import warnings", "import warnings, json\nfrom fullgroup.kit.loaded import build\ndef new(): pass"),
        ('row: "Hint"', "row: base.unrelated"),
        *[
            (text, "other words")
            for text in (
                *["A job.", "How fast.", "ask someone", "fitting %s", "update", "bytes", "; try gaps"],
                *["is bad", "is odd", "starting on %s", "too long", "damaged", "it is busy", "the first row"],
                *[
                    "asking now",
                    "while checking",
                    "it failed",
                    "first label",
                    "the head",
                    "a row of totals",
                    "a single letter",
                ],
            )
        ],
        ('where="the row"', 'where="a row"'),
        ('f"the row is {why}{hint(row)}; {ADVICE}"', '"no: " + ", ".join(sorted(row.names))'),
        ("    log.debug(shown)\n", ""),
        ("    audit(job.rows)\n", ""),
        (END, f'    if row.wide:\n        size = len(row.cells)\n        log.info("%d", size)\n{END}'),
        (END, f'    for cell in row.cells:\n        print(f"{{cell!r}} of {{evidence(row)}}")\n{END}'),
    ],
)
def test_messages_and_code_that_is_not_reached_change_nothing(of_ours, old, new):
    assert of_ours(edited(OURS, old, new)) == of_ours(OURS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(str(number), "99") for number in (11, 14, 16, 18, 19, 20, 22, 23, 24, 32)],
        *[
            (text, "other words")
            for text in ("The motif", "it was checked", "Answer briefly", "last round", "Be exact")
        ],
        ("'fast'", "'slow'"),
        ("KeyError", "IndexError"),
        ('"letter"', '"digit"'),
        ("not row.ok", "row.ok"),
        ('f"only {row.size} bytes"', '""'),
        ("pop(0)", "pop(1)"),
        ('    log.info("starting on %s", job.queue.pop(0))\n', ""),
        ("from fullgroup.errors import UserError", "from elsewhere import UserError"),
        ('"; try gaps" if row.gaps', "row.cells.pop() if row.gaps"),
        ("if row.odd:", "if row.step():"),
        (END, f'    log.info("%s", list(lines))\n{END}'),
        (END, f'    log.info("%s", list(map(job.send, row.cells)))\n{END}'),
        (END, f'    log.info("%s", row.wide and job.send())\n{END}'),
        (END, f'    print("a row", file=job.file)\n{END}'),
        (END, f'    job.log.info("a record")\n{END}'),
        ("        row.check()", "        row.check()\n        number = float(row.text)"),
    ],
)
def test_whatever_can_shape_a_result_counts(of_ours, old, new):
    assert of_ours(edited(OURS, old, new)) != of_ours(OURS)


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("OSError as error:", "ValueError as error:\n        job.write(str(error))", "too long"),
        ("OSError as error:", "Exception as error:\n        job.write(error.args)", "the first row"),
        (END, f"    job.write(damage(row))\n{END}", "bytes"),
        ("    if faults:", "    rows.save(faults)\n    if faults:", "is odd"),
        ("files.fetch(name,", "files.fetch(flaw,", "bytes"),
        ("list(FORMS)", "list(FORMS.values())", "a single letter"),
        ("list(FORMS)", "FORMS[name]", "a single letter"),
        ("_Reader().read(row)", "job.write(_Reader().doubts)", "a row of totals"),
        ('log.warning("%s on %s", cause, lines)', "row.save(cause)", "a row of totals"),
        ("    faults = []", "    faults = rows.faults", "is odd"),
        ('"update"), prompt', '"update"), self._label', "first label"),
        (
            "def damage(row):",
            "@base.register\nclass Kept(Run):\n    def fit(self, what, _): return what\ndef damage(row):",
            "the head",
        ),
    ],
)
def test_a_message_that_can_reach_a_record_counts(of_ours, old, new, text):
    storing = edited(OURS, old, new)
    assert of_ours(edited(storing, text, "other words")) != of_ours(storing)


def test_a_module_or_a_script_is_a_root_wherever_it_lies(of_ours):
    script = "def main():\n    from fullgroup.kit.lazy import scale\n    save(scale(41))\nmain()"
    files = OURS | {"scripts/a.py": script, "other/b.py": script}
    before = of_ours(files, "scripts/a.py")
    assert before == of_ours(files, "other/b.py") == of_ours(edited(files, "12", "99"), "scripts/a.py")
    assert before != of_ours(edited(files, "11", "99"), "scripts/a.py")
    assert before != of_ours(files | {"scripts/a.py": script.replace("41", "42")}, "scripts/a.py")
    longer = files | {"scripts/a.py": f"{script}\ndef other(): return 1"}
    assert of_ours(longer, "scripts/a.py:main") == of_ours(files, "other/b.py:main")
    assert of_ours(files, "fullgroup.kit.lazy") != of_ours(edited(files, "12", "99"), "fullgroup.kit.lazy")
    with pytest.raises(UserError, match="job.py has no 'walk'"):
        of_ours(files, "fullgroup.job:walk")


def test_functions_that_call_each_other_count_alike_whichever_is_read_first(of_ours):
    source = "def f(x, y):\n    return g(y, x) if x else 0\ndef g(x, y):\n    return f(x, 'text')"
    files = OURS | {"fullgroup/loop.py": source}
    alone = of_ours(files, "fullgroup.loop:g")
    fingerprint._find_from.cache_clear()
    of_ours(files, "fullgroup.loop:f")
    assert of_ours(files, "fullgroup.loop:g") == alone
    assert of_ours(edited(files, "'text'", "''"), "fullgroup.loop:g") != alone


LOGGER = "\nimport logging\nLOG = logging.getLogger(__name__)"


class Reworder(ast.NodeTransformer):
    """Rewords every error, warning, log line and bar, and starts each function with a new log line."""

    def __init__(self):
        self.count = 0

    def visit_Call(self, node):
        name = ast.unparse(node.func) if node.args else ""
        if re.search(r"(Error|^log\.\w+|\.error|\.warn|\.add_note|^progress_bar|^Fault)$", name):
            for part in ast.walk(node.args[0]):
                if isinstance(part, ast.Constant) and isinstance(part.value, str) and " " in part.value:
                    part.value += " (reworded)"
                    self.count += 1
        return self.generic_visit(node)

    def visit_FunctionDef(self, node):
        node.body.insert(0, ast.parse(f"LOG.info('in {node.name}')").body[0])
        return self.generic_visit(node)


@pytest.mark.slow
def test_rewording_every_message_of_the_package_changes_no_fingerprint(tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "fullgroup", ignore=shutil.ignore_patterns("__pycache__"))
    parts = ("analysis", "dining", "models", "readers", "selection", "tasks", "training")
    paths = [path.relative_to(tmp_path) for part in parts for path in (copy / part).rglob("*.py")]
    roots = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]
    roots.remove("fullgroup.models.hub.files")  # as a root, what `find_damage` returns would be a result
    reworder = Reworder()
    for path in paths:
        tree = reworder.visit(ast.parse((tmp_path / path).read_bytes()))
        (tmp_path / path).write_text(ast.unparse(tree) + LOGGER, "utf-8")
    before = code_fingerprint(roots)
    monkeypatch.setattr(fingerprint, "PACKAGE", copy)
    assert reworder.count > 200 and code_fingerprint(roots) == before


# Users' code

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
        return code_fingerprint(["own.tool:run"])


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


def test_what_a_user_takes_from_the_package_counts(of_ours, tmp_path, monkeypatch):
    write(tmp_path / "study", {"mine.py": "from fullgroup.kit.lazy import scale"})
    monkeypatch.chdir(tmp_path / "study")
    before = of_ours(OURS, "mine:scale")
    assert of_ours(edited(OURS, "12", "99"), "mine:scale") == before
    assert of_ours(edited(OURS, "11", "99"), "mine:scale") != before


def test_broken_or_missing_code_is_named(tmp_path):
    with pytest.raises(UserError, match="scale.py, line 2"):
        of_users(tmp_path, USERS | {"own/scale.py": "\nK = = 2"})
    with pytest.raises(UserError, match="cannot find the module 'nowhere'"):
        code_fingerprint(["nowhere:run"])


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
    assert python(tmp_path, "print(load_object('fullgroup.extra:K'))") == "5"
    replace_unseen(copy / "extra.py", "5", "7")
    assert python(tmp_path, "print(load_object('fullgroup.extra:K'))") == "7"


def test_settings_are_blind_to_key_order_but_not_to_swapped_values():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1}) != digest({"a": 2, "b": 1})
