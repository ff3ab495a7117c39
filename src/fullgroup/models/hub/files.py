"""Which files make up a model, and whether they are whole. Imports no torch."""

import json
import re
import sys
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from fullgroup.errors import UserError
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest, file_digest

# In order of preference. Repositories often hold the same weights in several formats.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
SMALL = (".json", ".txt", ".model", ".jinja", ".tiktoken", ".py")
POOLING = "1_Pooling/config.json"
"""Where sentence-transformers says how an encoder's tokens become one embedding."""
TEMPLATES = "additional_chat_templates/*.jinja"
"""Such as one for tools."""
VERIFIED = ".verified.json"
DIGESTS = Path(".snakemake/fullgroup/digests")
LARGE_BYTES = 2**24


def model_files(source: str, names: Collection[str], locate: Callable[[str], Path]) -> list[str]:
    """Of `names`, the configs, the tokenizer, and one format of weights. `locate` gives a shard index."""
    if "config.json" not in names:
        adapter = "; it is a LoRA adapter, so name its base model" if "adapter_config.json" in names else ""
        raise UserError(f"{source} has no config.json, so it is not a transformers model{adapter}")
    small = [name for name in names if name.endswith(SMALL) and "/" not in name and name[0] != "."]
    small = [name for name in small if not name.endswith(".index.json")] + [POOLING] * (POOLING in names)
    small += [name for name in names if re.fullmatch(TEMPLATES.replace("*", r"[\w-][\w.-]*"), name)]
    for single in WEIGHTS:
        if single in names:
            return sorted([*small, single])
        if (index := f"{single}.index.json") in names:
            shards = set(_weight_map(locate(index)).values())
            if missing := sorted(shards - set(names)):
                raise UserError(f"{source} lacks {missing[0]}, which its {index} lists")
            return sorted([*small, index, *shards])
    raise UserError(f"{source} has no weights: neither {' nor '.join(WEIGHTS)}, whole or in shards")


def local_files(folder: Path) -> list[str]:
    paths = [*folder.iterdir(), folder / POOLING, *folder.glob(TEMPLATES)]
    names = [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
    return model_files(str(folder), names, folder.joinpath)


def folder_revision(folder: Path) -> str:
    """What a commit is to a hub model: it changes when the weights, the tokenizer or a config does."""
    return digest({name: _content(folder / name) for name in local_files(folder)})


def _content(path: Path) -> str:
    """A large file is read once, and again only after the file system has seen it change."""
    stat = path.stat()
    if stat.st_size < LARGE_BYTES:
        return file_digest(path)
    memo = DIGESTS / digest([str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
    with suppress(FileNotFoundError):
        return memo.read_text()
    print(f"Reading {path} to fingerprint it; later runs will not.", file=sys.stderr)
    write_text(memo, content := file_digest(path))
    return content


def is_whole(folder: Path) -> bool:
    """Whether a download was verified, and has lost no file since."""
    try:
        sizes = json.loads((folder / VERIFIED).read_text())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def find_damage(path: Path) -> str | None:
    """What is wrong with a file, judged by its own structure, which needs no checksum from its source."""
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, framework="numpy") as weights:
                held = set(weights.keys())
            if (index := path.with_name("model.safetensors.index.json")).exists():
                listed = {name for name, shard in _weight_map(index).items() if shard == path.name}
                return f"it lacks the tensor {min(listed - held)}" if listed - held else None
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".bin":
            with path.open("rb") as handle:
                start = handle.read(2)
            if start != b"\x80\x02" and not zipfile.is_zipfile(path):  # old checkpoints are bare pickles
                return "it is not a whole PyTorch file"
    except (SafetensorError, ValueError, OSError) as error:
        return str(error)
    return None


def _weight_map(index: Path) -> dict[str, str]:
    try:
        return dict(json.loads(index.read_bytes())["weight_map"])
    except (ValueError, KeyError, TypeError):
        raise UserError(f"the shard index {index} is damaged; delete it and fetch it again") from None
