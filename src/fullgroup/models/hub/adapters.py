"""Adapters on disk, and one loaded model that takes a run's checkpoints in turn."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from fullgroup.errors import UserError

ADAPTER_WEIGHTS, ADAPTER_CONFIG = "adapter_model.safetensors", "adapter_config.json"
_VLLM_RANKS = (1, 8, 16, 32, 64, 128, 256, 320, 512)


def vllm_rank(rank: int) -> int:
    """The least `max_lora_rank` that vLLM takes for an adapter of this rank."""
    if rank > _VLLM_RANKS[-1]:
        raise UserError(f"vLLM runs adapters up to rank {_VLLM_RANKS[-1]}, and this one has {rank}")
    return min(allowed for allowed in _VLLM_RANKS if allowed >= rank)


def require_adapter(adapter: Path) -> None:
    if not (adapter / ADAPTER_WEIGHTS).is_file():
        raise UserError(
            f"the checkpoint {adapter} is not on this machine; copy it here, or delete that run's "
            "record under records/training to train it again"
        )
    require_whole(adapter)


def require_whole(folder: Path) -> None:
    """Names the first file of weights or of an adapter's settings that was cut short."""
    for path in [*folder.glob("*.safetensors"), *folder.glob(ADAPTER_CONFIG)]:
        try:
            if path.suffix == ".json":
                json.loads(path.read_bytes())
            else:
                safe_open(path, "numpy")
        except (SafetensorError, ValueError) as error:
            raise UserError(f"{path} is truncated or damaged ({error}); copy or save it again") from None


class AdapterSwitch:
    def __init__(self, model: Any) -> None:
        self._base = model
        self._wrapped: Any = None
        self._loaded: Path | None = None

    def load(self, adapter: Path | None) -> Any:
        """The model with this adapter, or with none. Nothing is merged, so the base stays exact."""
        if adapter != self._loaded:
            if self._wrapped is not None:
                self._base, self._wrapped, self._loaded = self._wrapped.unload(), None, None
                vars(self._base).pop("peft_config", None)
            if adapter is not None:
                from peft import PeftModel

                require_adapter(adapter)
                self._wrapped = PeftModel.from_pretrained(self._base, str(adapter)).eval()
            self._loaded = adapter
        return self._base if self._wrapped is None else self._wrapped
