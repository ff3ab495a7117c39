import json
import shutil
from dataclasses import replace

import pytest
import torch
from peft import PeftModel
from scipy.stats import chisquare

import tiny
from fullgroup.errors import UserError
from fullgroup.models.engines import transformers as backend
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.generation import generate_batch
from fullgroup.models.prompts.rendering import Renderer
from model_jobs import engine_of, model_job, save_adapter

CHATS = [[{"role": "user", "content": "which fork " * n}] for n in (1, 9, 4)]


def generate(folder, source, requests, adapter=None, **compute):
    with engine_of(model_job(folder, {"source": str(source)}, **compute), 16) as engine:
        return engine.generate(requests, adapter)


def greedy_tokens(model, chat, count):
    ids = Renderer(tiny.tokenizer()).ids(chat)
    for _ in range(count):
        ids.append(model(torch.tensor([ids])).logits[0, -1].argmax().item())
    return ids[-count:]


def test_batched_replies_equal_a_plain_loop_whatever_the_model_suggests(tmp_path, tiny_model):
    source = shutil.copytree(tiny_model, tmp_path / "opinionated")
    defaults = {"do_sample": True, "top_k": 2, "repetition_penalty": 9.0, "suppress_tokens": list(range(300))}
    (source / "generation_config.json").write_text(json.dumps(defaults))
    replies = generate(tmp_path, source, [Request(chat, 5 + i % 2) for i, chat in enumerate(CHATS)])
    for i, (chat, reply) in enumerate(zip(CHATS, replies, strict=True)):
        assert reply.text == tiny.tokenizer().decode(greedy_tokens(tiny.model(), chat, 5 + i % 2))
        assert reply.truncated
        assert reply.input_tokens == len(Renderer(tiny.tokenizer()).ids(chat))


def test_a_reply_ends_at_the_end_of_turn(tmp_path):
    model = tiny.model()
    first, second = greedy_tokens(model, CHATS[0], 2)
    with torch.no_grad():
        model.lm_head.weight[tiny.tokenizer().eos_token_id] = 1.001 * model.lm_head.weight[second]
    model.save_pretrained(tmp_path / "brief")
    tiny.tokenizer().save_pretrained(tmp_path / "brief")
    reply, _ = generate(tmp_path, tmp_path / "brief", [Request(chat, 9) for chat in CHATS[:2]])
    assert (reply.text, reply.truncated) == (tiny.tokenizer().decode([first]), False)


def test_a_sample_depends_on_its_seed_and_not_on_its_batch(tmp_path, tiny_model):
    requests = [Request(chat, 8, 1.0, 2**62 + seed) for seed, chat in enumerate(CHATS * 2)]
    together = generate(tmp_path / "a", tiny_model, requests)
    assert generate(tmp_path / "b", tiny_model, requests[::-1], micro_batch=1) == together[::-1]
    assert len({reply.text for reply in together}) == len(requests)


def test_samples_follow_the_tempered_softmax():
    logits = torch.tensor([0.0, 1.0, -1.0, 0.5])
    noise = backend.SeededNoise([Request("a", 1, 2.0, seed) for seed in range(4000)])
    counts = noise(None, logits.repeat(4000, 1)).argmax(-1).bincount()
    assert chisquare(counts, (logits.double() / 2).softmax(0) * 4000).pvalue > 0.001


def test_one_engine_wears_adapters_in_turn(tmp_path, tiny_model):
    adapters = [save_adapter(tmp_path / f"step-{seed}", seed) for seed in (1, 2)]
    with engine_of(model_job(tmp_path, {"source": str(tiny_model)}), 16) as engine:
        texts = [engine.generate([Request(CHATS[0], 6)], adapter)[0].text for adapter in [*adapters, None]]
    models = [*(PeftModel.from_pretrained(tiny.model(), path) for path in adapters), tiny.model()]
    assert texts == [tiny.tokenizer().decode(greedy_tokens(model, CHATS[0], 6)) for model in models]
    assert len(set(texts)) == 3


def test_a_frozen_output_layer_takes_a_batch_in_one_product():
    model = tiny.model().requires_grad_(False)
    with torch.profiler.profile(record_shapes=True) as profile:
        generate_batch(model, [[5, 6, 7], [8, 9]], 0, max_new_tokens=1, do_sample=False)
    weight = list(model.lm_head.weight.T.shape)
    products = [
        event.name
        for event in profile.events()
        if event.name.endswith("mm") and event.input_shapes[1][-2:] == weight
    ]
    assert products == ["aten::mm"]


def test_the_cache_spares_the_model_and_knows_what_shapes_an_answer(tmp_path, tiny_model, monkeypatch):
    asked, stream = [], backend.TransformersBackend.stream
    monkeypatch.setattr(
        backend.TransformersBackend,
        "stream",
        lambda self, requests, adapter: asked.append(len(requests)) or stream(self, requests, adapter),
    )
    request, adapter = Request(CHATS[0], 3), save_adapter(tmp_path / "adapter", 1)
    first = generate(tmp_path, tiny_model, [request, replace(request, seed=7)], adapter)
    with monkeypatch.context() as patch:
        patch.setattr(backend, "load_model", None)
        moved = shutil.copytree(adapter, tmp_path / "moved")
        assert generate(tmp_path, tiny_model, [request] * 2, moved, micro_batch=3) == first
    assert asked == [1]

    generate(tmp_path, tiny_model, [replace(request, max_tokens=2), replace(request, temperature=1)], adapter)
    generate(tmp_path, tiny_model, [request], save_adapter(adapter, 2))
    with engine_of(model_job(tmp_path, {"source": str(tiny_model), "dtype": "bfloat16"})) as engine:
        engine.generate([request], adapter)
    assert asked == [1, 2, 1, 1]


def test_a_prompt_is_refused_rather_than_cut(tmp_path, tiny_model):
    with pytest.raises(UserError, match="context is 4,096"):
        generate(tmp_path, tiny_model, [Request(CHATS[0], 4096)])


def test_tools_are_supported_where_the_template_shows_them(tmp_path, tiny_model):
    source = shutil.copytree(tiny_model, tmp_path / "handy")
    (source / "chat_template.jinja").write_text("{{ tools | tojson }}" + tiny.TEMPLATE)
    for folder, expected in ((tiny_model, False), (source, True)):
        with engine_of(model_job(tmp_path / str(expected), {"source": str(folder)})) as engine:
            assert engine.supports_tools is expected


def test_a_half_precision_model_generates_on_layers_that_keep_a_small_update(tmp_path, tiny_model):
    job = model_job(tmp_path, {"source": str(tiny_model), "dtype": "bfloat16"})
    with engine_of(job, 16) as engine, torch.profiler.profile() as profile:
        engine.generate([Request(CHATS[0], 1)], save_adapter(tmp_path / "adapter", 0))
    assert sum(event.name == "aten::addmm_" for event in profile.events()) == 7 * 2
