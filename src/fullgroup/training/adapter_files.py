"""Saves and resumes an adapter so that it is the whole difference from the base model's own files.

PEFT saves the adapter's weights alone, but loads any that its file holds. So the file also gets the weights
that were resized, merged into, or trained beside the adapter.
"""

import shutil
import warnings
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel, load_peft_weights, set_peft_model_state_dict
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from fullgroup.models.hub.adapters import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from fullgroup.models.hub.pretrained import pin_base, weight_files, weight_prefix

_ENCODER = "prompt_encoder.safetensors"
_WRAPPERS = ("base_layer", "original_module", "token_adapter")
_REPEATED_INITS = ("pissa", "olora")
"""These change the base's weights, and do so again when the adapter is loaded."""


class AdapterFiles:
    def __init__(self, model: Any, name: str) -> None:
        self._model, self._name = model, name
        self._config = model.peft_config[name]
        pin_base(self._config, model)
        self._changed: list[str] | None = None

    def complete(self, folder: Path) -> None:
        """After `save_pretrained`: the trained adapter lies in the folder itself, with all that it needs."""
        own = (
            folder / self._name if isinstance(self._model, PeftModel) and self._name != "default" else folder
        )
        if further := self._further_weights():
            save_file(further | load_file(own / ADAPTER_WEIGHTS), own / ADAPTER_WEIGHTS, {"format": "pt"})
        if self._config.is_prompt_learning:
            save_file(self._model.prompt_encoder[self._name].state_dict(), folder / _ENCODER)
        if own != folder:
            for file in (ADAPTER_WEIGHTS, ADAPTER_CONFIG):
                if "default" in self._model.peft_config:
                    (folder / "default").mkdir(exist_ok=True)
                    (folder / file).replace(folder / "default" / file)
                shutil.copyfile(own / file, folder / file)

    def restore(self, folder: Path) -> None:
        own = folder / self._name if (folder / self._name / ADAPTER_WEIGHTS).is_file() else folder
        set_peft_model_state_dict(self._model, load_peft_weights(str(own), "cpu"), self._name)
        if (folder / _ENCODER).is_file() and self._config.is_prompt_learning:
            self._model.prompt_encoder[self._name].load_state_dict(load_file(folder / _ENCODER))

    def _further_weights(self) -> dict[str, Tensor]:
        base = self._model.get_base_model() if isinstance(self._model, PeftModel) else self._model
        weights = dict(base.named_parameters(remove_duplicate=False))
        if self._changed is None:
            self._changed = self._changed_names(base, weights)
        prefix = weight_prefix(self._config)
        return {prefix + key: weights[key].detach().cpu().contiguous().clone() for key in self._changed}

    def _changed_names(self, base: Any, weights: dict[str, Tensor]) -> list[str]:
        stored: dict[str, tuple[Any, Any]] = {}
        for path in weight_files(base.config):
            file = safe_open(path, "pt")
            stored |= {key.removeprefix(f"{base.base_model_prefix}."): (file, key) for key in file.keys()}  # noqa: SIM118
        repeats = getattr(self._config, "init_lora_weights", None) in _REPEATED_INITS
        ends = {
            id(w)
            for w in (*base.get_input_embeddings().parameters(), *base.get_output_embeddings().parameters())
        }
        own = {
            key: w for key, w in weights.items() if self._model.peft_config.keys().isdisjoint(key.split("."))
        }
        changed = set()
        for key, weight in own.items():
            name = ".".join(part for part in key.split(".") if part not in _WRAPPERS)
            file, original = stored.get(name.removeprefix(f"{base.base_model_prefix}."), (None, None))
            is_comparable = (
                file and type(weight) is torch.nn.Parameter and not (repeats and ".base_layer." in key)
            )
            if weight.requires_grad or (is_comparable and _differs(weight, file.get_tensor(original))):
                changed.add(id(weight))
            elif stored and not file and name == "lm_head.weight" and not _is_tied(weight, own):
                changed |= ends
        names = [
            key for key, weight in own.items() if id(weight) in changed and ".original_module." not in key
        ]
        if merged := [key for key in names if id(own[key]) not in ends and not own[key].requires_grad]:
            warnings.warn(
                f"{len(merged)} of the model's frozen weights differ from {base.config.name_or_path}'s, "
                "as after a merge, so they are saved in the adapter's file. For a small adapter, save the "
                "model and load it again before training",
                stacklevel=2,
            )
        return names


def _is_tied(weight: Tensor, weights: dict[str, Tensor]) -> bool:
    return sum(other is weight for other in weights.values()) > 1


def _differs(weight: Tensor, stored: Tensor) -> bool:
    """Apart from the rounding of a load in another dtype. Quantised or offloaded weights never do."""
    if weight.is_meta or not all(t.is_floating_point() and t.dtype.itemsize >= 2 for t in (weight, stored)):
        return False
    now = weight.detach().cpu()
    return not any(
        torch.equal(stored.to(dtype).to(now.dtype), now)
        for dtype in (now.dtype, torch.bfloat16, torch.float16)
    )
