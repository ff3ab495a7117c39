"""An exported head gives `Policy`'s probabilities without fullgroup."""

import json
import shlex
from pathlib import Path

import httpx
import numpy as np
import pytest
from scipy.special import softmax

import tiny_encoders
from fullgroup import Policy
from fullgroup.cli.main import main
from real_vllm import needs_vllm, serving

TEXTS = [text for text, _ in tiny_encoders.requests(8, seed=1)] + [
    "late parcel " * 40 + "refund " * 99,
    "Zebra?",
]


def exported(study, capsys, name, kind, **model):
    """The command that serves it, and `Policy`'s probabilities in the order of its entries."""
    study.model = {"source": str(tiny_encoders.save(name, kind))} | model
    study.task["system"] = "Route."
    folder = study.train(steps=30)
    assert main(["export", str(folder), "served"]) == 0
    entries = json.loads(Path("served/head.json").read_text())["entries"]
    wanted, again = (
        [[dict(ranking)[entry] for entry in entries] for ranking in Policy.from_pretrained(one).rank(TEXTS)]
        for one in (folder, "served")
    )
    np.testing.assert_allclose(again, wanted, atol=1e-4)
    return shlex.split(capsys.readouterr().out.splitlines()[-1]), wanted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind", "model"),
    [
        ("plain", "bert", {}),
        ("e5-small", "bert", {"max_tokens": 20}),
        ("modern", "modernbert", {}),
        ("decoder", "llama", {"prefix": "The question: ", "max_tokens": 50}),
    ],
)
def test_in_sentence_transformers(study, capsys, name, kind, model):
    from sentence_transformers import SentenceTransformer

    _, wanted = exported(study, capsys, name, kind, **model)
    np.testing.assert_allclose(softmax(SentenceTransformer("served").encode(TEXTS), 1), wanted, atol=1e-4)


class TestOnVllm:
    pytestmark = needs_vllm

    def test_with_a_prefix_and_a_prompt_that_is_too_long(self, study, capsys):
        command, wanted = exported(study, capsys, "e5-small", "bert")
        with serving(Path("server.log"), *command[2:]) as url:
            request = {"model": "policy", "input": TEXTS, "truncate_prompt_tokens": -1}
            reply = httpx.post(f"{url}/v1/embeddings", json=request, timeout=120).raise_for_status()
        logits = [one["embedding"] for one in reply.json()["data"]]
        np.testing.assert_allclose(softmax(logits, 1), wanted, atol=1e-3)
