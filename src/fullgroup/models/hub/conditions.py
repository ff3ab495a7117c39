"""What really ran in a job, for its records' provenance. Settings may say only `auto`."""

import sys
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from fullgroup.models.hub.devices import driver_version, dtype_name


def what_ran(dtype: str | None, engines: Collection[str]) -> dict[str, str]:
    """`dtype` is the setting of the job's local model, if it has one. `engines` are those that generated."""
    ran, libraries = {"engine": "+".join(sorted(engines)) or "transformers"}, []
    if dtype is not None and "torch" not in sys.modules and driver_version() is None:
        # An encoder ran without torch, whose import would take as long as embedding a small task.
        ran |= {"dtype": "float32" if dtype == "auto" else dtype, "device": "cpu"}
        libraries.append("onnxruntime")
    elif dtype is not None:
        import torch

        device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
        ran |= {"dtype": dtype_name(dtype), "device": device}
        libraries += ["torch", "transformers", "peft", "trl"]
    libraries += ["vllm"] * ("vllm" in engines) + ["openai"] * ("endpoint" in engines)
    for name in libraries:
        with suppress(PackageNotFoundError):
            ran[name] = version(name)
    return ran
