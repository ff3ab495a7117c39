"""How far a PEFT method's effect reaches, which decides what the scorer may share and recompute.

A probe cannot tell: most adapters start with no effect, and aLoRA has none until its invocation.
"""

from enum import IntEnum
from typing import Any


class Reach(IntEnum):
    TOKEN = 0
    """Each token on its own, like a change of the weights. Sequences can share a tree."""
    PROMPT = 1
    """Virtual tokens go before each sequence."""
    SEQUENCE = 2
    """Layers get their part from a cache or a hook, which is gone when one of them is recomputed."""
    BATCH = 3
    """Anything else, which may mix the sequences of a batch."""


_METHODS = {
    Reach.TOKEN: """ADALORA BOFT C3A DELORA FOURIERFT GRALORA HIRA HRA IA3 LN_TUNING LOHA LOKR LORA MISS
        OFT PSOFT RANDLORA ROAD SHIRA TINYLORA TRAINABLE_TOKENS VBLORA VERA WAVEFT""",
    Reach.PROMPT: "CPT P_TUNING PROMPT_TUNING",
    Reach.SEQUENCE: "ALORA CARTRIDGE PREFIX_TUNING",
}
_REACH = {method: reach for reach, methods in _METHODS.items() for method in methods.split()}


def methods(model: Any) -> tuple[str, ...]:
    return tuple(
        "ALORA" if getattr(config, "alora_invocation_tokens", None) else config.peft_type.upper()
        for config in getattr(model, "peft_config", {}).values()
    )


def reach(model: Any) -> Reach:
    return max((_REACH.get(method, Reach.BATCH) for method in methods(model)), default=Reach.TOKEN)


def virtual_tokens(model: Any) -> int:
    return getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0


def keep_small_updates(model: Any) -> Any:
    """Gives a half-precision model LoRA layers that do not round their update away. Changes it in place."""
    if methods(model) and model.get_input_embeddings().weight.element_size() == 2:
        from fullgroup.models.scoring.lora import fuse_lora  # only a model with an adapter needs PEFT

        fuse_lora(model)
    return model
