"""Which weights of a user's model are trained."""

import warnings
from typing import Any

from peft import PeftConfig, PeftMixedModel, PeftModel, get_peft_model
from peft.functional import cast_adapter_dtype, set_requires_grad
from peft.tuners.tuners_utils import BaseTunerLayer

from fullgroup.errors import UserError


def trainable_model(model: Any, peft_config: Any) -> Any:
    """A model's own adapter trains on, unless `peft_config` asks for a new one. With neither, all do."""
    if peft_config is not None and not isinstance(peft_config, PeftConfig):
        raise UserError(f"peft_config must be a PeftConfig, such as LoraConfig, got {peft_config!r:.60}")
    model = getattr(model, "_orig_mod", model)  # torch.compile's wrapper hides an adapter
    name = active_adapter(model)
    if name is not None and peft_config is None:
        _unfreeze(model, name)
    elif name is not None:
        model = get_peft_model(_merged(model, name), peft_config)
    elif peft_config is not None:
        model = get_peft_model(model, peft_config)
    return model


def active_adapter(model: Any) -> str | None:
    """The adapter in use, in a `PeftModel` or in a model of transformers' own `load_adapter`."""
    if isinstance(model, PeftMixedModel):
        raise UserError("PEFT cannot save a PeftMixedModel; merge its adapters with merge_and_unload() first")
    if isinstance(model, PeftModel) and model.active_peft_config.is_prompt_learning:
        return model.active_adapter
    layers = _adapted_layers(model)
    if not (isinstance(model, PeftModel) or (layers and getattr(model, "_hf_peft_config_loaded", False))):
        if layers:
            raise UserError(
                "the model has an adapter's layers but is no PeftModel, as after get_peft_model changed it "
                "in place; give the PeftModel, or the model that its unload() or merge_and_unload() returns"
            )
        return None
    names = sorted({name for layer in layers for name in (*layer.active_adapters, *layer.merged_adapters)})
    if len(names) > 1:
        raise UserError(
            f"the adapters {', '.join(names)} are all active or merged, and one can be trained and saved; "
            "pick it with set_adapter, or join them with add_weighted_adapter"
        )
    return names[0] if names else model.active_adapter


def _adapted_layers(model: Any) -> list[Any]:
    return [module for module in model.modules() if isinstance(module, BaseTunerLayer)]


def _unfreeze(model: Any, name: str) -> None:
    config = model.peft_config[name]
    if config.is_prompt_learning:
        # A loaded one keeps no encoder, and reads its virtual tokens as they are.
        model.prompt_encoder[name].requires_grad_(True)
        return
    layers = _adapted_layers(model)
    if any(layer.disable_adapters for layer in layers):
        raise UserError(f"the adapter {name!r} is disabled; enable it to train it, or unload() it")
    for layer in layers:
        if layer.merged:
            layer.unmerge()
    if not any(weight.requires_grad for key, weight in model.named_parameters() if name in key.split(".")):
        set_requires_grad(model, name)
    if not isinstance(model, PeftModel):
        # transformers leaves an adapter in half precision, which would round small updates away.
        cast_adapter_dtype(model, name)
    config.inference_mode = False


def _merged(model: Any, name: str) -> Any:
    config = model.peft_config[name]
    cannot_merge = config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None)
    is_disabled = any(layer.disable_adapters for layer in _adapted_layers(model))
    if cannot_merge or is_disabled or len(model.peft_config) > 1 or getattr(model, "is_quantized", False):
        raise UserError(
            f"the model has the adapter {name!r}, and peft_config asks for another. Leave out peft_config to "
            "train it further, or give a model without adapters"
        )
    warnings.warn(
        f"the model's adapter {name!r} is merged into its weights, and a new one is trained on top. "
        "Leave out peft_config to train the old one further",
        stacklevel=4,
    )
    if isinstance(model, PeftModel):
        return model.merge_and_unload()
    weights = model.state_dict()
    with warnings.catch_warnings(action="ignore"):
        config.init_lora_weights = True
        wrapped = PeftModel(model, config, name)  # which draws the adapter's weights anew
    model.load_state_dict(weights)
    model._hf_peft_config_loaded = False
    return wrapped.merge_and_unload()
