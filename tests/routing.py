"""A router that a tiny model can learn: a request's first word decides, and a near miss earns a part."""

import csv

import torch

MENU = ["left fork", "left seat", "right", "wait table"]
WORDS = {"human": 0, "fly": 1, "virus": 2, "motif": 3}
FILLERS = ["tool", "answer", "option", "site", "donor", "what", "which", "this", "from", "with"]
SYSTEM = "which fork"
ARM = {"policy": "constrained", "learning_rate": 0.01, "steps": 80, "batch_size": 8, "checkpoint_every": 40}


def requests():
    return [(f"{word} {filler}", best) for word, best in WORDS.items() for filler in FILLERS]


def rewards(best):
    return [1 if entry == best else 0.4 if {entry, best} == {0, 1} else 0 for entry in range(len(MENU))]


def chat(text):
    return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]


def rows():
    return [{"prompt": chat(text), "candidates": MENU, "rewards": rewards(best)} for text, best in requests()]


def study(folder, model, **arms):
    with (folder / "requests.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["prompt", *MENU], *([text, *rewards(best)] for text, best in requests())]
        )
    task = {"path": str(folder / "requests.csv"), "columns": {"menu": MENU}, "system": SYSTEM, "dev": 0.25}
    task |= {"training": {"model": "tiny"} | ARM, "arms": arms or {"router": {}}}
    return {
        "study": "routing",
        "seeds": [0],
        "models": {"tiny": {"source": str(model)}},
        "tasks": {"t": task},
    }


@torch.no_grad()
def generated(model, tokenizer, messages):
    """Through plain transformers, with no mask."""
    inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**inputs, max_new_tokens=8, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    return tokenizer.decode(tokens, skip_special_tokens=True)
