"""Tiny models of each kind of layer, and the plain passes that their scores must equal."""

from functools import cache

import torch

import tiny
from fullgroup import score_candidates

MODELS = {
    "llama": ("llama", {}),
    "llama, eager": ("llama", {"attn_implementation": "eager"}),
    "qwen3": ("qwen3", {}),
    "sliding window": ("mistral", {"sliding_window": 6}),
    "some layers sliding": (
        "qwen3",
        {"use_sliding_window": True, "sliding_window": 6, "max_window_layers": 1},
    ),
    "convolutional": ("lfm2", {"layer_types": ["conv", "full_attention"]}),
}


@cache
def model_named(name):
    kind, options = MODELS[name]
    return tiny.model(kind, **options)


def one_at_a_time(model, prompt, candidate):
    logits = model(input_ids=torch.tensor([prompt + candidate])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(candidate)), candidate].sum()


def gradient(model, scores):
    weights = torch.linspace(-1, 2, len(scores))
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    return torch.cat([part.flatten() for part in torch.autograd.grad(scores @ weights, trained)])


def assert_equals_plain(model, batch, budget):
    prompts, candidates = zip(*batch, strict=True)
    scores = score_candidates(model, prompts, candidates, budget)
    assert [len(row) for row in scores] == [len(menu) for menu in candidates]
    packed = torch.cat(scores)
    plain = torch.stack([one_at_a_time(model, prompt, entry) for prompt, menu in batch for entry in menu])
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=0)
    expected = gradient(model, plain)
    assert (gradient(model, packed) - expected).norm() <= 1e-4 * expected.norm() + 1e-4
