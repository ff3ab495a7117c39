"""Where the shipped workflow, configs and resources are, in a checkout and in an installed wheel."""

import sys
from pathlib import Path

VLLM = "0.31"
PACKAGE = Path(__file__).resolve().parent
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
_SHIPPED_DATA = (("resources",), ("examples",))


def gpu_install(cuda: int = 13) -> str:
    """Advice that works from any folder, also where fullgroup came as a wheel."""
    flag = f" CUDA={cuda}" if cuda != 13 else ""
    if (SHIPPED / "Makefile").exists():
        return f"run `make gpu{flag}` in {SHIPPED}"
    if flag:
        return f"run `make gpu{flag}` in a checkout of fullgroup, and use its .venv"
    return f"run `{sys.executable} -m pip install 'vllm=={VLLM}.*'`"


def locate(path: str) -> Path:
    """A path from the config. `resources/...` and `examples/...` fall back to the copies that ship."""
    given = Path(path).expanduser()
    if not given.exists() and given.parts[:1] in _SHIPPED_DATA and (SHIPPED / given).exists():
        return SHIPPED / given
    return given
