"""What a model's download job finds out, so that no job waits for a GPU in vain."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import BertConfig, EsmConfig, EsmTokenizer, PreTrainedTokenizerFast

import studies
import tiny
import tiny_study
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.pipeline.job import load_script
from fullgroup.pipeline.plan import Plan
from fullgroup.store.records import read_rows
from model_jobs import download_job
from servers import completion, endpoint_study, serve

TEXT_TASK = {"path": "unread.csv", "chat": False, "arms": {"a": {"model": "tiny"}}}


@pytest.fixture
def model(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(tiny_model, tmp_path / "model")


def download(raw, name="tiny"):
    job = download_job(Plan(validate(raw)), name, checked=True)
    load_script(job.script)(job)
    return json.loads(Path(job.name).read_text())


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def with_template(text):
    return lambda folder: (folder / "chat_template.jinja").write_text(text)


def with_unknown_chat_token(folder):
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|turn|>"]})
    tokenizer.chat_template = "<|turn|>" + tiny.TEMPLATE
    tokenizer.save_pretrained(folder)


def without_spaces(folder):
    core = Tokenizer.from_file(str(folder / "tokenizer.json"))
    core.normalizer = normalizers.Replace(" ", "")
    core.save(str(folder / "tokenizer.json"))


def without_an_end(folder):
    edit(folder / "tokenizer_config.json", eos_token=None)
    edit(folder / "config.json", eos_token_id=None)
    (folder / "generation_config.json").unlink()
    with_template("{% for message in messages %}{{ message.content }}\n{% endfor %}")(folder)


def save_dna_tokenizer(folder, **special):
    core = Tokenizer(models.WordLevel({t: n for n, t in enumerate(["?", ".", *"ACGT"])}, "?"))
    core.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    PreTrainedTokenizerFast(tokenizer_object=core, unk_token="?", **special).save_pretrained(folder)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (with_unknown_chat_token, r"gives '<\|turn\|>' the id \d+, and the model has only"),
        (without_spaces, "into 'theanswerisleft2'"),
        (without_an_end, "end token"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "has no chat template"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "the tokenizer of"),
        (with_template("{{ raise_exception('System role not supported') }}"), "System role not supported"),
        (with_template("{{ messages[-1].content }}<|im_end|>"), "leaves out the system message"),
    ],
)
def test_a_flawed_tokenizer_leaves_no_manifest(model, harm, message):
    harm(model)
    with pytest.raises(UserError, match=message):
        download(tiny_study.config(model))
    assert not list(Path().glob("results/*/models/*"))


def test_tools_are_asked_of_a_template_only_where_the_protocol_insists(model):
    raw = tiny_study.config(model)
    raw["dining"]["protocol"]["reply"] = "auto"
    assert download(raw)["origin"] == "folder"
    raw["dining"]["protocol"]["reply"] = "tool"
    with pytest.raises(UserError, match="chat template without tools"):
        download(raw)


@pytest.mark.parametrize("alphabet", ["english", "dna"])
def test_text_prompts_need_no_template(model, alphabet):
    (model / "chat_template.jinja").unlink()
    if alphabet == "dna":
        save_dna_tokenizer(model, eos_token=".")
    raw = {"models": {"tiny": {"source": str(model)}}, "tasks": {"t": TEXT_TASK}}
    assert download(raw)["origin"] == "folder"
    with pytest.raises(UserError, match="has no chat template"):
        download(raw | {"tasks": {"t": TEXT_TASK | {"chat": True}}})


@pytest.mark.parametrize("kind", ["bert", "nucleotide transformer"])
def test_an_encoder_needs_only_ids_in_range(model, tiny_model, kind):
    for path in [*model.glob("tokenizer*"), model / "chat_template.jinja"]:
        path.unlink()
    if kind == "bert":
        save_dna_tokenizer(model)
        BertConfig(vocab_size=6).save_pretrained(model)
    else:
        (model / "vocab.txt").write_text("<unk>\n<pad>\n<mask>\n<cls>\n<eos>\nA\nC\nG\nT")
        EsmTokenizer(model / "vocab.txt").save_pretrained(model)
        EsmConfig(vocab_size=9, add_bias_fnn=False, auto_map={"AutoConfig": "a.B"}).save_pretrained(model)
    raw = tiny_study.config(tiny_model, ["selection"])
    raw["models"]["encoder"] = {"source": str(model)}
    raw["selection"]["tools"]["expert"] = {"encoder": "encoder"}
    assert download(raw, "encoder")["origin"] == "folder"
    edit(model / "config.json", vocab_size=4)
    with pytest.raises(UserError, match="the model has only 4 tokens"):
        download(raw, "encoder")


def test_an_endpoint_that_refuses_a_seed_is_found_out_by_one_request(model):
    def like_gemini(request):
        asked.append(json.loads(request.body))
        if "seed" in asked[-1]:
            return 400, [{"error": {"code": 400, "message": 'Unknown name "seed": Cannot find field.'}}]
        return 200, completion("yes") | {"model": "tiny-001"}

    asked = []
    shipped = yaml.safe_load((studies.REPO / "config/closed.yaml").read_text())["models"]["gemini"]
    with serve(like_gemini) as url:
        with pytest.raises(UserError, match="`parameters: {seed: null}`"):
            download(endpoint_study(url), "served")
        raw = endpoint_study(url, parameters=shipped["endpoint"]["parameters"])
        raw["dining"]["protocol"]["reply"] = "auto"
        assert download(raw, "served")["answered_by"] == "tiny-001"
    assert [("tools" in body, body["temperature"]) for body in asked] == [(False, 1), (True, 1)]


def test_a_reasoners_filtered_replies_are_marked_in_its_outcomes(model):
    def answer(request):
        reason = "content_filter" if b"organism is this" in request.body else "stop"
        return 200, completion("A", reason) | {"model": "closed-001"}

    with serve(answer) as url:
        raw = tiny_study.config(model, ["selection"])
        raw["models"]["closed"] = {"source": "closed", "endpoint": {"base_url": url}, "max_failure_rate": 1}
        raw["selection"]["reasoners"]["tiny"] = {"model": "closed", "answer": "letter"}
        plan = studies.plan(raw)
        job = next(job for job in plan.jobs.values() if job.rule == "enumerate_outcomes")
        studies.run_here(plan, job.name)
    seen = {
        (row["family"], row["failure"], row["answer"], row["answered_by"]) for row in read_rows([job.name])
    }
    assert seen == {("splice", None, 0, "closed-001"), ("taxonomy", "filtered", None, "closed-001")}
