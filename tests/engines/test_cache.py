"""Cached answers belong to the weights that made them. `released/` was written by release a10b953."""

import json
import shutil
from pathlib import Path

import pytest

import tiny
from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.engines import transformers as backend
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.hub import loading
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.scoring import scorer
from fullgroup.store.workspace import Workspace
from model_jobs import engine_of, model_job
from servers import completion, serve

RELEASED = Path(__file__).with_name("released")
ADAPTERS = (None, RELEASED / "adapter")
CHAT = [{"role": "user", "content": "which fork"}]
REQUESTS = [Request(CHAT, 4), Request(CHAT, 4, 1.0, 7), Request("the answer is", 4)]
MENUS = [([5, 6, 7], [[8, 2], [9, 10, 2]])]
# An identity holds the address, so it is fixed, and a server on loopback stands in as the proxy.
CLOSED = {"source": "closed", "endpoint": {"base_url": "http://released.invalid/v1", "retries": 0}}


def opened(folder, model, origin):
    handle = ModelHandle.at(Model(**model), "a" * 40, origin, str(folder / "weights"))
    return handle, Workspace(folder / "state", folder / "cache")


def local_answers(folder, tiny_model):
    settings = {"source": "lab/tiny", "dtype": "float32", "engine": "transformers"}
    model, workspace = opened(folder, settings, "hub")
    shutil.copytree(tiny_model, model.folder)
    (model.folder / ".verified.json").write_text("{}")
    with open_engine(model, workspace, 16) as engine:
        replies = [engine.generate(REQUESTS, adapter) for adapter in ADAPTERS]
    scoring = scorer.Scorer(model, workspace)
    return replies, [score for adapter in ADAPTERS for score in scoring.scores(MENUS, adapter)[0]]


def closed_answers(folder, monkeypatch, answer):
    with serve(lambda request: answer(json.loads(request.body)["messages"][0]["content"])) as url:
        monkeypatch.setenv("http_proxy", url)
        with open_engine(*opened(folder, CLOSED, "endpoint")) as engine:
            return engine.generate([Request("answered", 4), Request("filtered", 4)])


def test_the_releases_answers_are_hit_and_are_still_what_the_model_says(tmp_path, tiny_model, monkeypatch):
    fresh_replies, fresh_scores = local_answers(tmp_path / "fresh", tiny_model)
    shutil.copytree(RELEASED / "cache", tmp_path / "cache")
    for module in (backend, scorer):
        monkeypatch.setattr(module, "load_model", None)
    replies, scores = local_answers(tmp_path, tiny_model)
    assert replies == fresh_replies and replies[0] != replies[1]
    assert scores == pytest.approx(fresh_scores, abs=1e-4)


def test_an_endpoints_released_silence_is_asked_again(tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "cache", tmp_path / "cache")
    asked = []
    for _ in range(2):
        replies = closed_answers(
            tmp_path,
            monkeypatch,
            lambda text: asked.append(text) or (200, completion(None, "content_filter")),
        )
        assert [(reply.text, reply.failure) for reply in replies] == [("left", None), ("", "filtered")]
    assert asked == ["filtered"] * 2


@pytest.mark.parametrize("moment", ["before loading", "while loading", "after loading"])
@pytest.mark.parametrize("use", ["generate", "score"])
def test_weights_that_are_replaced_stop_the_job_and_leave_no_answer(
    tmp_path, tiny_model, monkeypatch, moment, use
):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    job, load = model_job(tmp_path, {"source": str(folder)}), loading.AutoModelForCausalLM.from_pretrained

    def replace_if(now):
        if now == moment:
            tiny.model(seed=1).save_pretrained(folder)

    monkeypatch.setattr(
        loading.AutoModelForCausalLM,
        "from_pretrained",
        lambda *given, **options: replace_if("while loading") or load(*given, **options),
    )
    monkeypatch.setattr(loading, "speed_up", lambda model: replace_if("after loading") or model)
    replace_if("before loading")
    with pytest.raises(UserError, match="changed after the run was planned"), engine_of(job) as engine:
        engine.generate(REQUESTS) if use == "generate" else scorer.Scorer(job.model, job.workspace).scores(
            MENUS
        )
    assert not list(job.workspace.cache.rglob("*.parquet"))


def test_template_options_reach_the_model_and_the_key(tmp_path, tiny_model):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "chat_template.jinja").write_text("{{ greeting }}" + tiny.TEMPLATE)
    with engine_of(model_job(tmp_path, {"source": str(folder)})) as engine:
        bare, greeted = engine.generate([Request(CHAT, 1), Request(CHAT, 1, options={"greeting": "fork"})])
    assert greeted.input_tokens == bare.input_tokens + 1


def test_a_model_runs_only_its_own_backends():
    assert list(Model(**CLOSED).engines) == ["endpoint"]
    assert list(Model(source="a").engines) == ["transformers", "vllm"]
    assert list(Model(source="a", engine="vllm").engines) == ["vllm"]
