"""`make gpu` finds a wheel for everything that needs compiling, on the systems that clusters have."""

import subprocess
import sys

import pytest

from studies import REPO

PURE_PYTHON_WITHOUT_A_WHEEL = "connection-pool"


@pytest.mark.slow
@pytest.mark.parametrize("glibc", ["2_28", "2_35"])
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_vllm_extra_resolves(python, glibc):
    command = (
        "uv pip compile pyproject.toml --extra vllm --constraint requirements/gpu.txt "
        f"--python-version {python} --python-platform x86_64-manylinux_{glibc} --no-python-downloads "
        f"--only-binary :all: --no-binary {PURE_PYTHON_WITHOUT_A_WHEEL} --no-header --no-annotate"
    )
    done = subprocess.run([sys.executable, "-m", *command.split()], cwd=REPO, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    resolved, pinned = set(done.stdout.split()), set((REPO / "requirements/gpu.txt").read_text().split())
    assert any(line.startswith("vllm==") for line in resolved)
    assert [line.partition("==")[0] for line in resolved - pinned] == ["llguidance"]
