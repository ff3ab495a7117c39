"""Real, tiny, randomly initialised encoders, and a file of labelled requests that they can tell apart."""

import json
import random
import string
from pathlib import Path

import numpy as np

import tiny

TOPICS = {
    "billing": "invoice refund charge",
    "delivery": "parcel courier late",
    "login": "password locked account",
    "sales": "discount quote price",
}
FILLERS = ["please", "my", "the", "help", "today", "about", "query"]


def requests(count, topics=3, seed=0):
    """Pairs of a text and its label. A label's requests do not depend on how many labels there are."""
    found = {}
    for label in list(TOPICS)[:topics]:
        rng, own = random.Random(f"{seed}{label}"), set()
        while len(own) < count:
            words = rng.sample(TOPICS[label].split(), 2) + rng.choices(FILLERS, k=rng.randint(0, 3))
            own.add(" ".join(rng.sample(words, len(words))))
        found |= dict.fromkeys(sorted(own), label)
    return list(found.items())


def save(folder, kind="bert", pooling=None, **overrides):
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    folder = Path(folder)
    if kind == "llama":
        tiny.save(folder, **overrides)
    else:
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", *string.ascii_lowercase, *FILLERS]
        words += [*" ".join(TOPICS.values()).split(), *(f"##{letter}" for letter in string.ascii_lowercase)]
        BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
        shape = {
            "vocab_size": len(words),
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 1,
        }
        shape |= {"intermediate_size": 64, "max_position_embeddings": 64, "pad_token_id": 0}
        if kind == "modernbert":
            shape |= dict.fromkeys(["bos_token_id", "cls_token_id"], 2)
            shape |= dict.fromkeys(["eos_token_id", "sep_token_id"], 3)
        model, rng = (
            AutoModel.from_config(AutoConfig.for_model(kind, **shape | overrides)),
            np.random.default_rng(0),
        )
        for name, weight in sorted(model.named_parameters()):  # torch's draws differ between processors
            spread = 1 if "word_emb" in name or "tok_emb" in name else 0.1
            mean = "norm" in name.lower() and name.endswith("weight")
            weight.data = torch.from_numpy(rng.normal(mean, spread, weight.shape)).float()
        model.save_pretrained(folder)
    if pooling:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    return folder
