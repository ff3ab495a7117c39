"""Downloads by the real hub client, from a hub on loopback that can misbehave."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

import model_jobs
import tiny
from fullgroup.errors import UserError
from fullgroup.models.engines.base import PROBE_TOOL
from fullgroup.models.hub import files
from fullgroup.models.hub.download import restore_weights
from fullgroup.models.hub.files import folder_revision
from fullgroup.models.hub.loading import load_model, load_tokenizer
from fullgroup.models.hub.pretrained import find_tokenizer
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.pipeline.job import load_script
from fullgroup.policies.adapter_folder import save_adapter
from fullgroup.policies.policy_file import PolicyFile
from model_jobs import download_job, model_job, model_plan
from servers import serve

COMMIT = "a" * 40
MODEL = {"source": "lab/tiny"}


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    tiny.model().save_pretrained(folder, max_shard_size="300KB")
    tiny.tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def hub(sharded, monkeypatch):
    held = {path.name: path.read_bytes() for path in sharded.iterdir()}
    spare = ["pytorch_model.bin", "consolidated.safetensors", "onnx/config.json", "README.md"]
    state = SimpleNamespace(files=held | dict.fromkeys(spare, b"x"), sent={}, got=[], commit=COMMIT)
    state.wanted, state.checksums, state.error = sorted(held), False, None
    state.shard = max(name for name in held if name.endswith(".safetensors"))

    def listed(name):
        size, checksum = len(state.files[name]), hashlib.sha256(state.files[name]).hexdigest()
        known = {"size": size, "lfs": {"size": size, "sha256": checksum, "pointerSize": 1}}
        return {"rfilename": name} | (known if state.checksums else {})

    def answer(request):
        if state.error:
            return state.error[0], {}, {"X-Error-Code": state.error[1]}
        if "/tree/" in request.path:  # as on some mirrors
            return 404, {}
        if request.path.startswith("/api/"):
            return 200, {"id": "lab/tiny", "sha": state.commit, "siblings": list(map(listed, state.files))}
        name = request.path.partition(f"/{COMMIT}/")[2]
        content = state.sent.get(name, state.files[name])
        state.got += [name] * (request.method == "GET")
        return 200, content, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(content).hexdigest()}

    with serve(answer) as url:
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield state


def test_a_template_for_tools_is_fetched_and_goes_with_an_adapter(tmp_path, hub):
    hub.files["additional_chat_templates/tool_use.jinja"] = b"with {{ tools | length }} tool"
    handle = model_job(tmp_path, MODEL).model
    save_adapter(model_jobs.save_adapter(tmp_path / "step", 0), handle, PolicyFile(), tmp_path / "adapter")
    for tokenizer in (load_tokenizer(handle), find_tokenizer(None, tmp_path / "adapter", {}, "tokenizer")):
        assert Renderer(tokenizer).text([{"role": "user", "content": "a"}], [PROBE_TOOL]) == "with 1 tool"
    before = folder_revision(handle.folder)
    (handle.folder / "additional_chat_templates/tool_use.jinja").write_text("edited")
    assert folder_revision(handle.folder) != before


def test_one_format_is_fetched_once_and_a_branch_stays_pinned(tmp_path, hub):
    handle = model_job(tmp_path, MODEL).model
    assert sorted(hub.got) == hub.wanted
    assert load_model(handle).num_parameters() == tiny.model().num_parameters()
    hub.error, hub.commit = (500, ""), "b" * 40
    shutil.rmtree(tmp_path / "results")
    assert model_job(tmp_path, MODEL).model == handle
    assert handle.revision == COMMIT


@pytest.mark.parametrize("harm", ["cut short", "another shard", "one bit"])
def test_a_damaged_shard_leaves_no_manifest_and_is_fetched_again(tmp_path, hub, harm):
    good, other = hub.files[hub.shard], min(name for name in hub.wanted if name.endswith(".safetensors"))
    hub.checksums = harm == "one bit"
    bad = {
        "cut short": good[:-9],
        "another shard": hub.files[other],
        "one bit": good[:-1] + bytes([good[-1] ^ 1]),
    }
    hub.sent[hub.shard] = bad[harm]
    with pytest.raises(UserError, match=f"{hub.shard} of lab/tiny arrived damaged"):
        model_job(tmp_path, MODEL)
    assert not list(tmp_path.glob("results/*/models/*"))
    hub.sent.clear()
    assert (model_job(tmp_path, MODEL).model.folder / hub.shard).read_bytes() == good
    assert hub.got.count(other) == 1


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ((403, "GatedRepo"), "is gated: accept its terms"),
        ((404, "RepoNotFound"), "neither a folder here nor a model on the hub"),
        ((404, "RevisionNotFound"), "has no revision 'main'"),
        ((403, ""), "run `snakemake download` on a machine with internet"),
    ],
)
def test_a_refusal_is_explained(tmp_path, hub, error, message):
    hub.error = error
    with pytest.raises(UserError, match=message):
        model_job(tmp_path, MODEL)


def test_another_models_folder_changes_no_job_and_gets_the_same_commit(tmp_path, hub):
    job = model_job(tmp_path, MODEL)
    moved = model_plan(tmp_path / "elsewhere", MODEL)
    download = download_job(moved)
    assert download.fingerprint == json.loads(job.input("model").read_text())["fingerprint"]
    hub.commit = "b" * 40
    restore_weights(job.input("model"), Path(download.folders.models))
    job.folders = download.folders
    folder = job.model.folder
    assert folder == tmp_path / "elsewhere/weights/lab/tiny" / COMMIT
    assert (folder / hub.shard).read_bytes() == hub.files[hub.shard]


def test_deleted_weights_are_explained_and_fetched_again(tmp_path, hub):
    job = model_job(tmp_path, MODEL)
    handle = job.model
    (handle.folder / hub.shard).unlink()
    with pytest.raises(UserError, match="files of lab/tiny are missing .* run `snakemake download`"):
        load_model(handle)
    restore_weights(job.input("model"), Path(job.folders.models))
    assert load_model(handle).num_parameters() == tiny.model().num_parameters()


def planned(folder):
    plan = model_plan(folder.parent, {"source": str(folder)})
    return download_job(plan)


def test_a_local_folder_is_known_by_its_content_and_read_once(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "LARGE_BYTES", 100_000)
    folder = shutil.copytree(tiny_model, tmp_path / "my model")
    weights, first = folder / "model.safetensors", files.folder_revision(folder)
    assert planned(folder).settings["revision"] == first
    read, digest = [], files.file_digest
    monkeypatch.setattr(files, "file_digest", lambda path: read.append(path) or digest(path))
    (folder / "README.md").write_text("notes")
    assert files.folder_revision(folder) == first
    assert weights not in read
    weights.touch()
    assert files.folder_revision(folder) == first
    before, content = weights.stat(), weights.read_bytes()
    weights.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert files.folder_revision(folder) != first


def test_a_broken_local_folder_is_refused(tmp_path, sharded):
    with pytest.raises(UserError, match="models.m.source: there is no folder"):
        planned(tmp_path / "model")
    folder = shutil.copytree(sharded, tmp_path / "model")
    shard = max(folder.glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-1])
    job = planned(folder)
    with pytest.raises(UserError, match=f"{shard.name} is damaged"):
        load_script(job.script)(job)
    shard.unlink()
    with pytest.raises(UserError, match=f"lacks {shard.name}"):
        planned(folder)
