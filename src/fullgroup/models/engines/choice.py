"""Which engine generates: the fastest that can run the model here, and that keeps what an adapter learnt."""

import json
import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.locations import gpu_install
from fullgroup.models.hub.adapters import ADAPTER_CONFIG, ADAPTER_WEIGHTS, AdapterSwitch, require_adapter
from fullgroup.models.hub.devices import NO_COMPILER, NO_FLOAT32_LORA, dtype_name, has_c_compiler
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.store.fingerprint import file_digest
from fullgroup.store.workspace import Workspace

log = logging.getLogger(__name__)


def choose_engine(model: Model, with_adapters: bool = False) -> str:
    if model.endpoint:
        return "endpoint"
    if model.engine == "transformers":
        return model.engine
    import torch

    on_gpu = torch.cuda.is_available()
    is_too_wide = on_gpu and with_adapters and dtype_name(model.dtype) == "float32"
    if model.engine == "vllm":
        if not find_spec("vllm"):
            raise UserError(f"{model.source} has `engine: vllm`, and vLLM is not installed; {gpu_install()}")
        if is_too_wide:
            raise UserError(f"{model.source} is in float32, and {NO_FLOAT32_LORA}; set `engine: auto`")
        return model.engine
    if not on_gpu:
        engine, why = "transformers", "there is no GPU"
    elif not find_spec("vllm"):
        engine, why = "transformers", f"vLLM is not installed; to have it, {gpu_install()}"
    elif not has_c_compiler():
        engine, why = "transformers", NO_COMPILER
    elif is_too_wide:
        engine, why = "transformers", NO_FLOAT32_LORA
    else:
        engine, why = "vllm", "there is a GPU, and vLLM is installed"
    log.info("engine auto took %s for %s: %s", engine, model.source, why)
    return engine


def engine_for_adapter(model: ModelHandle, workspace: Workspace, adapter: Path, may_change: bool) -> str:
    """Where vLLM was chosen: transformers instead, if vLLM would round this adapter's change away."""
    if (dtype := dtype_name(model.settings.dtype)) == "float32":
        return "vllm"
    from fullgroup.models.hub.loading import load_model, resolve_dtype
    from fullgroup.models.scoring.rounding import ENOUGH, kept_by_vllm

    def measure(_: object) -> list[float]:
        """On the CPU, since vLLM takes a whole GPU."""
        return [
            kept_by_vllm(AdapterSwitch(load_model(model, on_cpu=True)).load(adapter), resolve_dtype(dtype))
        ]

    identity = ["kept", model.revision, dtype, adapter_content(adapter)]
    with workspace.answers("engine.vllm", identity, model.require_unchanged) as cache:
        (share,) = cache.fetch(["share"], str, measure)
    found = f"vLLM in {dtype} keeps {share:.0%} of the change that {adapter} makes"
    if share >= ENOUGH:
        log.info("%s", found)
        return "vllm"
    if model.settings.engine == "vllm" or not may_change:
        raise UserError(f"{found}, and rounds the rest away; give this model `engine: transformers`")
    log.warning("%s, so this job generates with transformers", found)
    return "transformers"


def adapter_content(adapter: Path) -> list[Any]:
    """The weights and their scale. PEFT's config file also holds paths and sets, which vary by run."""
    require_adapter(adapter)
    config = json.loads((adapter / ADAPTER_CONFIG).read_text())
    scale = [config.get(key) for key in ("r", "lora_alpha", "use_rslora", "alpha_pattern")]
    return [file_digest(adapter / ADAPTER_WEIGHTS), scale]
