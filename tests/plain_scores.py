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


def next_logits(model, tokens):
    return model(input_ids=torch.tensor([tokens])).logits[0, -1]


def masked_decoding(model, prompt, menu, temperature=1.0):
    """The log-probability of each entry, where every token that leaves the menu is masked."""

    @cache
    def step(start):
        allowed = [entry[len(start)] for entry in menu if tuple(entry[: len(start)]) == start]
        logits = next_logits(model, prompt + list(start)) / temperature
        return logits.masked_fill(
            ~torch.isin(torch.arange(len(logits)), torch.tensor(allowed)), -1e9
        ).log_softmax(0)

    paths = [sum(step(tuple(entry[:depth]))[token] for depth, token in enumerate(entry)) for entry in menu]
    return torch.stack(paths) - torch.tensor([menu.count(entry) for entry in menu]).log()


def gradient(model, scores):
    weights = torch.linspace(-1, 2, len(scores))
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    parts = torch.autograd.grad(scores @ weights, trained, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def assert_equals_plain(model, batch, budget):
    prompts, candidates = zip(*batch, strict=True)
    scores = score_candidates(model, prompts, candidates, budget)
    assert [len(row) for row in scores] == [len(menu) for menu in candidates]
    packed = torch.cat(scores)
    plain = torch.stack([one_at_a_time(model, prompt, entry) for prompt, menu in batch for entry in menu])
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=0)
    expected = gradient(model, plain)
    assert (gradient(model, packed) - expected).norm() <= 1e-4 * expected.norm() + 1e-4
