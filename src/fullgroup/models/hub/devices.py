"""The GPUs that a job uses. A job that has one never falls back to the CPU."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.locations import gpu_install

VISIBLE = "CUDA_VISIBLE_DEVICES"
OLDEST_DRIVER = {"12": 525, "13": 580}
"""By CUDA's major version."""
NO_COMPILER = "Triton's kernels need gcc or clang and Python's headers, and this machine lacks one of them"
NO_FLOAT32_LORA = "vLLM runs adapters on a GPU only in 16 bits"
GET_COMPILER = "load a compiler's module or set CC, and use a Python that has Python.h, such as conda's"


def claim_gpus(wanted: int, at_most: int | None = None) -> None:
    """Call it before torch is imported: it reads its settings, and CUDA the visible GPUs, only once.

    `wanted` GPUs were asked of a scheduler, and must work. With none, the machine's own are used, `at_most`
    of them, and must work unless they are hidden or torch is a CPU build.
    """
    driver = driver_version()
    if not wanted and driver is None:
        return
    # Or torch compiles a Triton kernel for the product in every rotary embedding.
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
    if count := wanted or at_most:
        visible = os.environ.get(VISIBLE, ",".join(map(str, range(count))))
        os.environ[VISIBLE] = ",".join(visible.split(",")[:count])
    import torch

    # This count comes from the driver's own tools, so it includes GPUs that this build cannot use.
    found = torch.cuda.device_count()
    if not wanted and not found:
        return
    if fault := _fault(driver):
        way_out = "" if wanted else f". To run on the CPU, export {VISIBLE}=''"
        raise UserError(f"this job has a GPU that it cannot use: {fault}{way_out}")
    if found < wanted:
        raise UserError(f"this job asked for {wanted} GPUs and sees {found} ({_visible()})")
    avoid_cudnn_attention()


def dtype_name(setting: str) -> str:
    """What a model's `dtype` means on this machine."""
    if setting != "auto":
        return setting
    import torch

    return "bfloat16" if torch.cuda.is_available() and torch.cuda.is_bf16_supported() else "float32"


def avoid_cudnn_attention() -> None:
    """It builds a plan for each new length, in about a second.

    Off for the whole process, since a layer that is recomputed on the way back must take the same kernel.
    """
    import torch

    torch.backends.cuda.enable_cudnn_sdp(False)


def driver_version() -> str | None:
    """None where there is no NVIDIA driver, or no GPU that this process may use."""
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, check=True, timeout=120).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return next(iter(listed.split()), None)


def has_c_compiler() -> bool:
    """As Triton needs one, with Python's headers, to build the stubs that launch its kernels."""
    found = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(found) and Path(sysconfig.get_path("include"), "Python.h").exists()


def _fault(driver: str | None) -> str | None:
    import torch

    found = f"the NVIDIA driver is {driver}" if driver else "no NVIDIA driver was found"
    if torch.cuda.is_available():
        return _too_old_a_card()
    if (cuda := torch.version.cuda) is None:
        return f"{found}, and torch {torch.__version__} is a CPU build; {gpu_install()}"
    needed = OLDEST_DRIVER.get(cuda.partition(".")[0], max(OLDEST_DRIVER.values()))
    facts = f"{found}, and torch {torch.__version__} (CUDA {cuda}) needs R{needed} or later"
    if driver and int(driver.partition(".")[0]) >= needed:
        return f"{facts}, yet CUDA does not start ({_visible()}); the node may be faulty"
    return f"{facts}; use a node that has it, or for R{OLDEST_DRIVER['12']} or later {gpu_install(12)}"


def _too_old_a_card() -> str | None:
    """CUDA starts on such a card, and then has no kernel for it."""
    import torch

    built = [int(arch[3:].rstrip("af")) for arch in torch.cuda.get_arch_list() if arch.startswith("sm_")]
    major, minor = torch.cuda.get_device_capability()
    if 10 * major + minor >= min(built, default=0):
        return None
    return (
        f"{torch.cuda.get_device_name()} has compute capability {major}.{minor}, and torch "
        f"{torch.__version__} needs {min(built) / 10} or more; use a newer card"
    )


def _visible() -> str:
    return f"{VISIBLE} is {os.environ[VISIBLE]!r}" if VISIBLE in os.environ else f"{VISIBLE} is not set"
