"""Nucleotide Transformer v2, without its repository's code, which no longer imports.

It is transformers' ESM with rotary positions, but for a gated feed-forward block (SwiGLU).
"""

import json
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import EsmConfig, EsmModel, EsmTokenizer


class GatedProjection(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.dense = nn.Linear(config.hidden_size, 2 * config.intermediate_size, bias=config.add_bias_fnn)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        gate, value = self.dense(states).chunk(2, dim=-1)
        return nn.functional.silu(gate) * value


class NucleotideTransformer(EsmModel):
    def __init__(self, config: Any) -> None:
        super().__init__(config, add_pooling_layer=False)
        del self.contact_head
        for layer in self.encoder.layer:
            layer.intermediate = GatedProjection(config)
            layer.output.dense = nn.Linear(
                config.intermediate_size, config.hidden_size, bias=config.add_bias_fnn
            )
        self.post_init()


def is_nucleotide_transformer(folder: Path) -> bool:
    """Only v2's configs have this key. The first version is plain ESM."""
    return "add_bias_fnn" in json.loads((folder / "config.json").read_text())


def load_nucleotide_transformer(folder: Path, **options: Any) -> tuple[Any, Any]:
    """The tokenizer, and what `from_pretrained` returns for these options."""
    settings = json.loads((folder / "config.json").read_text())
    config = EsmConfig(
        **{key: value for key, value in settings.items() if key not in ("auto_map", "model_type")}
    )
    tokenizer = EsmTokenizer.from_pretrained(folder, local_files_only=True)
    return tokenizer, NucleotideTransformer.from_pretrained(folder, config=config, **options)
