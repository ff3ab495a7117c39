"""`generate` on a batch of prompts of different lengths."""

from collections.abc import Sequence
from typing import Any

import torch

from fullgroup.models.scoring.tree import Tokens


def generate_batch(model: Any, prompts: Sequence[Tokens], pad: int, **options: Any) -> list[list[int]]:
    """The new tokens of each prompt, padded to the longest reply."""
    width = max(map(len, prompts))
    ids = [[pad] * (width - len(prompt)) + list(prompt) for prompt in prompts]
    mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
    # The prompts' last states are a strided view. For one of those, PyTorch multiplies by a frozen weight
    # row by row, which on a CPU takes longer than all the rest of a short reply.
    with model.get_output_embeddings().register_forward_pre_hook(lambda _, given: given[0].contiguous()):
        output = model.generate(
            input_ids=torch.tensor(ids, device=model.device),
            attention_mask=torch.tensor(mask, device=model.device),
            **options,
        )
    return output[:, width:].tolist()
