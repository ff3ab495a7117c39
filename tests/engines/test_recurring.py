from dataclasses import replace

import pytest

import dining_studies
import tiny
from fullgroup.config.compute import Compute
from fullgroup.dining.game import Game
from fullgroup.dining.prompts import messages
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.transformers import TransformersBackend
from model_jobs import model_job, save_adapter


def backend(tmp_path, folder):
    return TransformersBackend(model_job(tmp_path, {"source": str(folder)}).model, Compute())


def requests(seeds, temperature=1.0):
    return [
        Request(messages(Game(2, 2), seed % 4, "bare"), 6, temperature, seed, recurs=True) for seed in seeds
    ]


@pytest.mark.parametrize("kind", ["llama", "gemma2"])
def test_sharing_changes_no_reply(tmp_path, kind):
    options = {"sliding_window": 16} if kind == "gemma2" else {}
    engine = backend(tmp_path, tiny.save(tmp_path / "model", kind=kind, **options))
    asked = requests(range(8)) + requests([0, 0, 1], 0) + requests(range(8), 0.05)
    for adapter in [None, *([save_adapter(tmp_path / "adapter", 1)] if kind == "llama" else [])]:
        plain = dict(engine.stream([replace(one, recurs=False) for one in asked], adapter))
        assert dict(engine.stream(asked, adapter)) == plain and len({r.text for r in plain.values()}) > 8


def test_a_prompt_is_computed_once_however_many_episodes_and_turns_ask_it(tmp_path):
    engine, fed = backend(tmp_path, dining_studies.teach_action_words(tmp_path / "talker")), []
    engine._switch.load(None).get_input_embeddings().register_forward_hook(
        lambda _, given, __: fed.append(given[0].numel())
    )
    replies = [
        reply
        for turn in range(10)
        for _, reply in engine.stream(requests(range(20 * turn, 20 * turn + 20), 0.3), None)
    ]
    assert sum(fed) < 0.05 * sum(reply.input_tokens for reply in replies)
