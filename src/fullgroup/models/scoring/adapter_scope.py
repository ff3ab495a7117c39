"""The scope of a PEFT method's effect, which decides what the scorer may share and recompute.

A probe cannot tell: most adapters start with no effect, and aLoRA has none until its invocation.
"""

from enum import IntEnum
from typing import Any


class AdapterScope(IntEnum):
    TOKEN = 0
    """Each token on its own, like a change of the weights. Sequences can share a tree."""
    PROMPT = 1
    """Virtual tokens go before each sequence."""
    SEQUENCE = 2
    """Layers get their part from a cache or a hook, which is gone when one of them is recomputed."""
    BATCH = 3
    """Anything else, which may mix the sequences of a batch."""


_METHODS = {
    AdapterScope.TOKEN: """ADALORA BOFT C3A DELORA FOURIERFT GRALORA HIRA HRA IA3 LN_TUNING LOHA LOKR LORA
        MISS OFT PSOFT RANDLORA ROAD SHIRA TINYLORA TRAINABLE_TOKENS VBLORA VERA WAVEFT""",
    AdapterScope.PROMPT: "CPT P_TUNING PROMPT_TUNING",
    AdapterScope.SEQUENCE: "ALORA CARTRIDGE PREFIX_TUNING",
}
_SCOPES = {method: scope for scope, methods in _METHODS.items() for method in methods.split()}


def methods(model: Any) -> tuple[str, ...]:
    return tuple(
        "ALORA" if getattr(config, "alora_invocation_tokens", None) else config.peft_type.upper()
        for config in getattr(model, "peft_config", {}).values()
    )


def adapter_scope(model: Any) -> AdapterScope:
    scopes = (_SCOPES.get(method, AdapterScope.BATCH) for method in methods(model))
    return max(scopes, default=AdapterScope.TOKEN)


def virtual_tokens(model: Any) -> int:
    return getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0
