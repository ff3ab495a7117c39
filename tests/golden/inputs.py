"""The model and the files that the golden studies read. An edit here changes the results."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from snakemake.utils import update_config

import tiny

HERE = Path(__file__).resolve().parent
SPLITS = ["train", "train", "dev", "test"]
WORDS = ["left", "right", "release", "wait", "A", "B"]


def config(*studies, server=""):
    """These files of `configs/` as one study, named after the last, whose values win."""
    merged = {"study": studies[-1]}
    for name in ("common", *studies):
        part = yaml.safe_load((HERE / f"configs/{name}.yaml").read_text().replace("$SERVER", server))
        update_config(merged, part)
    return merged


def write_inputs(folder):
    shutil.copy(HERE / "own_code.py", folder)
    write_model(folder / "model")
    (folder / "data").mkdir()
    write_sequences(folder / "data")
    write_tasks(folder / "data")
    write_graded(folder / "data")


def write_model(folder):
    """Random, but for a leaning to say one of `WORDS` and then stop, so that some of its replies parse."""
    import torch

    model = tiny.model(hidden_size=16, intermediate_size=32, head_dim=8).requires_grad_(False)
    rng = np.random.default_rng(0)  # torch's normal draws differ between processors
    for _, weight in sorted(model.named_parameters()):
        if weight.ndim == 2:
            weight.copy_(torch.from_numpy(rng.normal(0, 0.3, weight.shape)))
    # No layer writes to the first two dimensions. One is a constant, and the other marks those words.
    for layer in model.model.layers:
        layer.self_attn.o_proj.weight[:2] = layer.mlp.down_proj.weight[:2] = 0
    tokenizer = tiny.tokenizer()
    words = tokenizer.convert_tokens_to_ids(WORDS)
    embedding, head = model.model.embed_tokens.weight, model.lm_head.weight
    embedding[:, 0], embedding[:, 1], embedding[words, 1] = 2, 0, 4
    head[:, :2], head[words, 0], head[tokenizer.eos_token_id, 1] = 0, 8, 12
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def write_sequences(folder):
    """Each label's sequences are mutated copies of one ancestor, so that every tool finds something."""
    rng = random.Random(0)
    sites = {"donor": "CAGGTAAGT", "acceptor": "TAGGCTCAC", "neither": "ACCATCCAT"}
    ancestors = {label: rng.choices("ACGT", k=60) for label in sites}

    def copy(label):
        bases = "".join(base if rng.random() < 0.7 else rng.choice("ACGT") for base in ancestors[label])
        return bases[:27] + sites[label] + bases[36:]

    write_lines(folder / "splice.csv", ["sequence,label", *(f"{copy(one)},{one}" for one in [*sites] * 30)])
    forms = {
        "binary": [(f"Is {copy(label)} a donor?", ["Yes", "No"]) for label in ["donor", "neither"] * 2],
        "mcq": [("Which is a donor?", [copy(label) for label in [*sites, "neither"]]) for _ in range(4)],
    }
    for form, questions in forms.items():
        rows = [
            {"id": n, "subtask": "sites", "question": text, "options": options}
            | {"answer_index": n % 2, "answer_text": options[n % 2]}
            for n, (text, options) in enumerate(questions)
        ]
        (folder / "qa" / form).mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(rows), folder / "qa" / form / "train.parquet")


def write_graded(folder):
    """For each grader, replies that the endpoint is told to give, with the right answers."""
    replies = {
        "exact": [("The answer is Paris.", "paris"), ("vitamin", "vitamin A"), ("कम", "काम")],
        "f1": [("in New York", "new york city"), ("北京市", "北京")],
        "letter": [("Answer: A. No, the answer is B.", "B"), ("A site", "A"), ("donor", "A")],
        "numeric": [("-$4,250 (3 days)", "-4250"), ("3/4", "4"), ("21", "3 * 7 = 21\n#### 21")],
    }
    for name, pairs in replies.items():
        options = {"options": ["donor", "acceptor"]} if name == "letter" else {}
        rows = [{"question": f"Say: {reply}", "answer": answer} | options for reply, answer in pairs]
        write_lines(folder / f"{name}.jsonl", list(map(json.dumps, rows)))


def write_tasks(folder):
    sides = [(n, ["left", "right"][n % 3 == 0]) for n in range(24)]
    echoes = []
    for n, side in sides:
        menu = ["left", "right", "wait", "left fork"][: 3 + (n % 5 == 0)]
        rewards = [3.0 if text == side else float(text != "wait") for text in menu]
        row = {"id": n, "prompt": f"{n} {side}", "split": SPLITS[n % 4]}
        echoes.append(json.dumps(row | {"candidates": menu, "rewards": rewards}))
    write_lines(folder / "echo.jsonl", echoes)
    tables = {
        "labels": ("prompt,label", lambda n, side: f"{n} {side},{side}"),
        "sets": ("prompt,label", lambda n, side: f"{n} {side},{side}{'|wait' * (n % 2)}"),
        "costs": ("prompt,left,right", lambda n, side: f"{n} {side},{n % 3 / 2},{int(side == 'right')}"),
        "log": (
            "prompt,candidate,reward,propensity",
            lambda n, side: f"{n} {side},{['left', 'right'][n % 2]},{n % 3 / 2},{[0.6, 0.4][n % 2]}",
        ),
        "sums": ("question,answer,split", lambda n, _: f"What is {n} + 1?,{n + 1},{SPLITS[n % 4]}"),
    }
    for name, (header, line) in tables.items():
        write_lines(folder / f"{name}.csv", [header, *(line(*side) for side in sides)])
