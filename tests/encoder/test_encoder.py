import itertools
import json
import random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Regex, Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertForMaskedLM, PreTrainedTokenizerFast

from fullgroup.errors import UserError
from fullgroup.selection.tools.encoder import CachedEncoder, Encoder
from model_jobs import model_job

HIDDEN, INNER, HEADS, LAYERS = 16, 24, 2, 2
SIXMERS = ["".join(bases) for bases in itertools.product("ATCG", repeat=6)]
VOCABULARY = ["<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "<bos>", *SIXMERS, *"ATCGN"]


def dna(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def embed(scratch, model, sequences):
    job = model_job(scratch, {"source": str(model)})
    return CachedEncoder(job.model, job.workspace).embed(sequences)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    core = Tokenizer(models.WordLevel({t: n for n, t in enumerate(["[PAD]", "[UNK]", *"ACGT"])}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]")
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": HIDDEN, "intermediate_size": INNER, "num_attention_heads": HEADS}
    config = BertConfig(
        vocab_size=6, num_hidden_layers=1, max_position_embeddings=42, initializer_range=0.3, **shape
    )
    model = BertForMaskedLM(config).eval()
    model.save_pretrained(folder)
    return folder, tokenizer, model.bert


def test_batches_equal_one_plain_pass_each(tmp_path, bert):
    folder, tokenizer, model = bert
    sequences = [dna(30), dna(5, 1), "ACNGT", dna(30)]
    with torch.no_grad():
        wanted = [
            model(torch.tensor([tokenizer(text).input_ids]))[0][0].mean(0).numpy() for text in sequences
        ]
    np.testing.assert_allclose(embed(tmp_path, folder, sequences), wanted, atol=1e-5)


def test_a_long_sequence_is_read_to_its_end(tmp_path, bert):
    quarters = [dna(30, seed) for seed in range(4)]
    whole, *parts = embed(tmp_path, bert[0], ["".join(quarters), *quarters])
    np.testing.assert_allclose(whole, np.mean(parts, axis=0), atol=1e-5)


def test_a_failed_job_goes_on_from_what_it_had_embedded(tmp_path, bert, monkeypatch):
    sequences, real, seen = [dna(20, seed) for seed in range(150)], Encoder.embed, []

    def fails_once(self, batch, budget):
        seen.append(len(batch))
        if len(seen) == 2:
            raise MemoryError
        return real(self, batch, budget)

    monkeypatch.setattr(Encoder, "embed", fails_once)
    with pytest.raises(MemoryError):
        embed(tmp_path, bert[0], sequences)
    assert embed(tmp_path, bert[0], sequences).shape == (150, HIDDEN)
    assert seen == [64, 64, 64, 22]


def test_letters_that_the_tokenizer_lacks_are_refused(tmp_path, bert):
    with pytest.raises(UserError, match="cannot read"):
        embed(tmp_path, bert[0], ["acgt"])


@pytest.fixture
def nucleotide(tmp_path):
    """A checkpoint laid out like Nucleotide Transformer v2's, whose code must not be run."""
    shapes = {
        "embeddings.word_embeddings.weight": (len(VOCABULARY), HIDDEN),
        "embeddings.position_embeddings.weight": (66, HIDDEN),
        "contact_head.regression.weight": (1, HEADS * LAYERS),
    }
    biased = {"encoder.emb_layer_norm_after": (HIDDEN,)}
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        shapes[f"{layer}.intermediate.dense.weight"] = (2 * INNER, HIDDEN)
        shapes[f"{layer}.output.dense.weight"] = (HIDDEN, INNER)
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            biased[f"{layer}.attention.{name}"] = (HIDDEN, HIDDEN)
        biased |= {f"{layer}.attention.LayerNorm": (HIDDEN,), f"{layer}.LayerNorm": (HIDDEN,)}
    for name, shape in biased.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (HIDDEN,)}
    torch.manual_seed(0)
    weights = {f"esm.{name}": torch.randn(shape) / 2 for name, shape in shapes.items()}
    for n in range(LAYERS):
        weights[f"esm.encoder.layer.{n}.attention.self.rotary_embeddings.inv_freq"] = frequencies()
    folder = tmp_path / "nucleotide"
    folder.mkdir()
    save_file(weights | {"lm_head.bias": torch.zeros(len(VOCABULARY))}, folder / "model.safetensors")
    config = {
        "add_bias_fnn": False,
        "architectures": ["EsmForMaskedLM"],
        "auto_map": {
            "AutoConfig": "esm_config.EsmConfig",
            "AutoModelForMaskedLM": "modeling_esm.EsmForMaskedLM",
        },
        "emb_layer_norm_before": False,
        "esmfold_config": None,
        "hidden_size": HIDDEN,
        "intermediate_size": INNER,
        "is_folding_model": False,
        "layer_norm_eps": 1e-12,
        "mask_token_id": 2,
        "max_position_embeddings": 66,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "pad_token_id": 1,
        "position_embedding_type": "rotary",
        "tie_word_embeddings": False,
        "token_dropout": False,
        "torch_dtype": "float32",
        "use_cache": False,
        "vocab_list": None,
        "vocab_size": len(VOCABULARY),
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    (folder / "tokenizer_config.json").write_text(
        json.dumps({"tokenizer_class": "EsmTokenizer", "eos_token": None})
    )
    for name in ("esm_config.py", "modeling_esm.py"):
        (folder / name).write_text("raise ImportError('the remote code was run')")
    return folder


def frequencies():
    return 10000 ** -(torch.arange(0, HIDDEN // HEADS, 2) / (HIDDEN // HEADS))


def by_the_equations(weights, ids):
    """Pre-norm blocks of rotary attention and SwiGLU, using nothing from transformers."""

    def linear(x, name):
        return x @ weights[f"esm.{name}.weight"].T + weights.get(f"esm.{name}.bias", 0)

    def norm(x, name):
        x = (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True, correction=0)
        return x * weights[f"esm.{name}.weight"] + weights[f"esm.{name}.bias"]

    def rotate(x):
        turned = torch.complex(*x.chunk(2, -1)) * torch.exp(
            1j * torch.arange(len(ids))[:, None] * frequencies()
        )
        return torch.cat([turned.real, turned.imag], -1)

    x = weights["esm.embeddings.word_embeddings.weight"][ids]
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        normed = norm(x, f"{layer}.attention.LayerNorm")
        q, k, v = (
            linear(normed, f"{layer}.attention.self.{name}").view(len(ids), HEADS, -1).transpose(0, 1)
            for name in ("query", "key", "value")
        )
        attended = (rotate(q) @ rotate(k).mT / q.shape[-1] ** 0.5).softmax(-1) @ v
        x = x + linear(attended.transpose(0, 1).flatten(1), f"{layer}.attention.output.dense")
        wide = linear(norm(x, f"{layer}.LayerNorm"), f"{layer}.intermediate.dense")
        x = x + linear(wide[:, :INNER] * wide[:, :INNER].sigmoid() * wide[:, INNER:], f"{layer}.output.dense")
    return norm(x, "encoder.emb_layer_norm_after").mean(0).numpy()


def test_the_nucleotide_transformer_tokenises_and_computes_as_published(tmp_path, nucleotide):
    tokens = [["ACGTGT", "A", "C", "N", "TGCACG", "G", "A", "N", "CGACTA", "GTCTGA"], ["TTAGGC", "C", "A"]]
    weights = load_file(nucleotide / "model.safetensors")
    wanted = [by_the_equations(weights, [VOCABULARY.index(t) for t in ["<cls>", *row]]) for row in tokens]
    found = embed(tmp_path, nucleotide, ["".join(row) for row in tokens])
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_a_missing_weight_is_not_filled_at_random(tmp_path, nucleotide):
    weights = {name: value.clone() for name, value in load_file(nucleotide / "model.safetensors").items()}
    del weights["esm.encoder.layer.1.output.dense.weight"]
    save_file(weights, nucleotide / "model.safetensors")
    with pytest.raises(UserError, match="lacks 1 of its weights, such as encoder.layer.1.output"):
        Encoder(model_job(tmp_path, {"source": str(nucleotide)}).model)
