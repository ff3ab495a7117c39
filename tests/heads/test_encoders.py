"""An embedding is the model's last hidden state, pooled as its files say, whatever runs it."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer, BertForMaskedLM

import tiny_encoders
from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.encoders.encoder import Encoder
from fullgroup.models.encoders.onnx_bert import OnnxBert
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.models.encoders.text import prompt_text, systems_differ

TEXTS = ["my parcel is late", "Refund!", "password " * 100, "help", "the courier, today"]
POOLED = {
    "mean": lambda hidden: hidden.mean(0),
    "cls": lambda hidden: hidden[0],
    "lasttoken": lambda hidden: hidden[-1],
    "max": lambda hidden: hidden.amax(0),
    "weightedmean": lambda hidden: (
        torch.stack([hidden[at:].sum(0) for at in range(len(hidden))]).sum(0) / sum(range(len(hidden) + 1))
    ),
}


def encoder_of(folder, **model):
    return Encoder(folder, EncoderSpec.of(folder, Model(source=str(folder), **model)))


@torch.no_grad()
def one_by_one(folder, texts, limit, pooling="mean"):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()
    body = model.encoder if model.config.is_encoder_decoder else model
    ids = (
        tokenizer(text, truncation=True, max_length=limit, return_tensors="pt").input_ids for text in texts
    )
    return np.stack([POOLED[pooling](body(input_ids=own).last_hidden_state[0]) for own in ids])


@pytest.mark.parametrize(
    ("kind", "given", "pooling", "limit"),
    [
        ("bert", None, "mean", 64),
        ("bert", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "cls", 64),
        ("roberta", {"pooling_mode": "max"}, "max", 63),
        ("modernbert", None, "mean", 64),
        ("modernbert", {"pooling_mode_max_tokens": True}, "max", 64),
        ("llama", None, "mean", 4096),
        ("llama", {"pooling_mode_lasttoken": True}, "lasttoken", 4096),
        ("gpt2", {"pooling_mode_weightedmean_tokens": True}, "weightedmean", 64),
        ("t5", None, "mean", 64),
    ],
)
def test_it_is_what_transformers_gives_for_each_text_alone(tmp_path, kind, given, pooling, limit):
    encoder = encoder_of(folder := tiny_encoders.save(tmp_path, kind, given))
    assert isinstance(encoder.backend, OnnxBert) == (kind in ("bert", "roberta"))
    np.testing.assert_allclose(encoder.embed(TEXTS), one_by_one(folder, TEXTS, limit, pooling), atol=2e-5)
    assert [tokens.is_cut for tokens in encoder.tokenizer(TEXTS)] == [False, False, limit < 100, False, False]


def test_a_bert_with_a_head_of_its_own_is_an_encoder_too(tmp_path):
    BertForMaskedLM.from_pretrained(tiny_encoders.save(tmp_path)).save_pretrained(tmp_path)
    np.testing.assert_allclose(encoder_of(tmp_path).embed(TEXTS), one_by_one(tmp_path, TEXTS, 64), atol=2e-5)


def test_e5_gets_its_prefix_and_the_config_can_change_that(tmp_path):
    folder = tiny_encoders.save(tmp_path / "e5-small-v2")
    wanted = one_by_one(folder, [f"query: {text}" for text in TEXTS], 64)
    np.testing.assert_allclose(encoder_of(folder).embed(TEXTS), wanted, atol=2e-5)
    bare = encoder_of(folder, prefix="", max_tokens=8).embed(TEXTS)
    np.testing.assert_allclose(bare, one_by_one(folder, TEXTS, 8), atol=2e-5)


def test_the_models_files_give_its_limit_and_prefix(tmp_path):
    files = {
        "config": {"max_position_embeddings": 512},
        "sentence_bert_config": {"max_seq_length": 256},
        "config_sentence_transformers": {"prompts": {"a": "A: ", "b": "B: "}, "default_prompt_name": "b"},
    }
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    assert EncoderSpec.of(tmp_path, Model(source="m")) == EncoderSpec(prefix="B: ", max_tokens=256)
    with pytest.raises(UserError, match="max_tokens is 600, and m reads only 512"):
        EncoderSpec.of(tmp_path, Model(source="m", max_tokens=600))


def test_only_a_system_message_that_varies_is_read():
    chats = [[{"role": "system", "content": text}, {"role": "user", "content": "Hi"}] for text in "AAB"]
    assert not systems_differ(chats[:2]) and systems_differ(chats)
    assert [prompt_text(chats[0], reads) for reads in (False, True)] == ["Hi", "A\nHi"]
