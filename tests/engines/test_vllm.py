"""The real vLLM, in the CPU build that FULLGROUP_VLLM_ENV names."""

import json
import pickle
import subprocess
from contextlib import chdir
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from safetensors.torch import load_file, save_file

import studies
import tiny_study
from fullgroup.models.engines.base import Request
from fullgroup.store.records import read_provenance, read_rows
from model_jobs import engine_of, model_job, save_adapter
from real_vllm import in_vllm, needs_vllm, serving
from servers import endpoint_study, no_backoff, serve

pytestmark = needs_vllm

# A long shared start, so that the prefix cache has something to confuse between adapters.
CHATS = [[{"role": "user", "content": "the table " * 150 + "which fork " * n}] for n in (1, 9, 4)]
JSON = {"Content-Type": "application/json"}
GREEDY = [Request(chat, 8) for chat in CHATS]
SAMPLED = [Request(CHATS[0], 8, 1.0, 2**62 + seed) for seed in range(3)]


@pytest.fixture(scope="module")
def answers(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("vllm")
    adapters = {"base": None} | {f"step-{n}": save_adapter(folder / f"step-{n}", n) for n in (1, 2)}
    adapters["untrained"] = save_adapter(folder / "untrained", 3, trained=False)
    weights = save_adapter(folder / "misnamed", 4) / "adapter_model.safetensors"
    save_file({name.replace(".layers.", ".blocks."): t for name, t in load_file(weights).items()}, weights)

    job = model_job(folder, {"source": str(tiny_model), "engine": "vllm"})
    asked, told = folder / "asked.pickle", folder / "told.pickle"
    asked.write_bytes(pickle.dumps((job, GREEDY + SAMPLED, adapters | {"misnamed": weights.parent})))
    done = subprocess.run(
        in_vllm("-P", Path(__file__).with_name("vllm_job.py"), asked, told), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    with engine_of(model_job(folder, {"source": str(tiny_model)}), 16) as engine:
        plain = {name: engine.generate(GREEDY, adapter) for name, adapter in adapters.items()}
    return SimpleNamespace(vllm=pickle.loads(told.read_bytes()), transformers=plain)


@pytest.mark.parametrize("adapter", ["base", "step-1", "step-2", "untrained"])
def test_greedy_replies_equal_those_of_transformers(answers, adapter):
    assert answers.vllm[adapter][: len(GREEDY)] == answers.transformers[adapter]
    assert (answers.transformers[adapter] != answers.transformers["base"]) == adapter.startswith("step")


def test_samples_follow_their_seeds_and_not_their_batch(answers):
    assert answers.vllm["alone"] == answers.vllm["base"]
    assert len({reply.text for reply in answers.vllm["base"][len(GREEDY) :]}) == len(SAMPLED)


def test_an_adapter_that_changes_nothing_is_refused(answers):
    assert "misnamed, but it changes nothing" in answers.vllm["misnamed"]


@pytest.mark.parametrize("section", ["selection", "dining"])
def test_trl_generates_with_vllm_and_keeps_its_weights_in_step(tmp_path, tiny_model, monkeypatch, section):
    monkeypatch.chdir(tmp_path)
    config = tiny_study.config(tiny_model, [section])
    config[section]["training"] |= {"steps": 2, "checkpoint_every": 1, "learning_rate": 0.05}
    free = {"objective": "grpo", "mode": "free", "groups": 1, "group_size": 4, "rounds": 2}
    config[section]["arms"] = {"trl": free if section == "dining" else tiny_study.TRL_ARM}
    config["models"]["tiny"]["engine"] = "vllm"
    config["compute"]["vllm_context"] = 1024
    plan = studies.plan(config)
    job = plan.job(plan.record("training", section, "trl", "seed0"))
    studies.run_here(plan, *job.after, *(path for paths in job.inputs.values() for path in paths))
    Path("job.pickle").write_bytes(pickle.dumps(job))
    # Records name the package's version, and vLLM's environment has only its source.
    Path("fullgroup.dist-info").mkdir()
    Path("fullgroup.dist-info/METADATA").write_text("Name: fullgroup\nVersion: 0\n")
    command = in_vllm("-P", Path(__file__).with_name("vllm_training.py"), "job.pickle", "seen.json")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]
    assert [row["step"] for row in read_rows([job.name])] == [1, 2]
    seen = json.loads(Path("seen.json").read_text())
    assert len(set(seen["seeds"])) == len(seen["seeds"]) >= 16
    assert seen["moved"] > 0.01
    assert seen["apart"] < 1e-4
    assert seen["ratios"] == pytest.approx(
        [1, 1], abs=1e-3
    )  # the correction is on, with the right tokens' odds
    assert read_provenance(job.name)["ran"]["engine"] == "vllm"


def test_mistrals_and_internlms_tokenizers_load_right_beside_vllm(tmp_path):
    command = in_vllm("-P", Path(__file__).with_name("vllm_tokenizers.py"), tmp_path)
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]


@pytest.fixture
def server(tmp_path, tiny_model):
    with serving(tmp_path / "server.log", tiny_model, "--served-model-name", "tiny") as url:
        yield url


def test_philosophers_play_the_same_on_a_real_server_through_a_faulty_link(tmp_path, server, monkeypatch):
    no_backoff(monkeypatch)
    calls = count()

    def faulty(request):
        if (turn := next(calls) % 4) < 3:
            return [(503, {}), None, (429, {})][turn]
        reply = httpx.post(server + request.path, content=request.body, headers=JSON, timeout=120)
        return reply.status_code, reply.content

    def play(url):
        with chdir(tmp_path):
            plan = studies.plan(endpoint_study(url, concurrency=1) | {"study": f"port{url.split(':')[-1]}"})
            studies.run_here(plan, record := plan.record("turns", "untrained", "served", "free"))
            return [row["replies"] for row in read_rows([record])]

    direct = play(server)
    with serve(faulty) as url:
        assert play(url) == direct
    assert [len(replies) for replies in direct] == [6] * 3
    assert len({reply for replies in direct for reply in replies}) > 9
    assert next(calls) == 4 * (1 + 18)  # the check before the queue, and the turns
