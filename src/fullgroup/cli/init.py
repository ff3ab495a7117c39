"""Lay out a study folder, in which plain `snakemake` runs the installed workflow.

With --from, the study trains a policy on a file of prompts with labels or rewards.
Files that are already there are kept as they are.
"""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path

from fullgroup.cli.files import add_columns, add_reading, columns_of, reading_of
from fullgroup.errors import UserError
from fullgroup.locations import SHIPPED

CONFIG = Path("config/config.yaml")
COPIED = ("config", "profiles", "examples")

SNAKEFILE = """\
# Runs the workflow of the installed fullgroup on config/config.yaml, or on the files after --configfile.

from fullgroup.locations import SHIPPED


include: SHIPPED / "workflow" / "Snakefile"


# `include` drops the default target, so it is stated again.
rule default:
    default_target: True
    input:
        rules.all.input,
"""

GITIGNORE = """\
.snakemake/
__pycache__/
/resources/models/
/resources/downloads/
/results/
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="created if it does not exist")
    examples = sorted(path.parent.name for path in SHIPPED.glob("examples/*/config.yaml"))
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--example", choices=examples, help="start from this, in place of the demo")
    start.add_argument("--from", dest="file", type=Path, metavar="FILE", help="start from your own file")
    parser.add_argument(
        "--model", help="with --from: an encoder's hub id or folder; default: by the language"
    )
    add_columns(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser()
    if (folder / "workflow/Snakefile").exists() and not (folder / "Snakefile").exists():
        raise UserError(
            f"{folder} has a workflow of its own, which a new Snakefile would hide; use another folder"
        )
    written = 0
    for name, content in _files(args.example, _own_config(args, folder)):
        path = folder / name
        try:
            if _create(path, content):
                written += 1
            elif not path.is_file() or path.read_bytes() != content:
                print(f"Kept your {path}, which differs from this version's.")
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
    print(f"Wrote {written} files. Edit config/config.yaml, or run it as it is:\n")
    print(f"  cd {shlex.quote(str(folder))}\n  snakemake")
    return 0


def _own_config(args: argparse.Namespace, folder: Path) -> bytes | None:
    reading, columns = reading_of(args), columns_of(args)
    if args.file is None:
        if args.model or any(columns.values()) or reading.model_dump(exclude_none=True):
            raise UserError("the flags for a model, for columns and for reading need --from FILE")
        return None
    from fullgroup.tasks.first_config import first_config

    text = first_config(args.file.expanduser(), folder, reading, columns, args.model).encode()
    if (path := folder / CONFIG).exists() and path.read_bytes() != text:
        raise UserError(f"{path} is another study's, or was edited; remove it, or use another folder")
    return text


def _files(example: str | None, own: bytes | None) -> Iterator[tuple[Path, bytes]]:
    yield Path("Snakefile"), SNAKEFILE.encode()
    yield Path(".gitignore"), GITIGNORE.encode()
    if own:
        yield CONFIG, own
    for top in ["profiles"] if own else COPIED:
        for path in sorted((SHIPPED / top).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                is_start = example and path == SHIPPED / CONFIG
                source = SHIPPED / f"examples/{example}/config.yaml" if is_start else path
                yield path.relative_to(SHIPPED), source.read_bytes()


def _create(path: Path, content: bytes) -> bool:
    """Whether the file was written: it is not if anything has its name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as handle:
            handle.write(content)
    except FileExistsError:
        return False
    except OSError:
        path.unlink(missing_ok=True)  # or the next run would keep half a file
        raise
    return True
