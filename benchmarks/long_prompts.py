"""Peak resident memory of scoring long prompts, against one plain pass. Each runs in its own process."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from fullgroup import score_candidates

SHAPE = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
VOCABULARY = 32000
WORK = {
    # Prompts and their length, candidates and their length.
    "plain pass": (1, 32000, 1, 4),
    "one prompt": (1, 32000, 16, 4),
    "large menu": (1, 32000, 500, 4),
    "three prompts": (3, 32000, 16, 4),
    "long candidates": (1, 16000, 2, 16000),
    "many prompts": (200, 2000, 500, 1),
}


def run(work: str, gradients: bool) -> None:
    config = LlamaConfig(vocab_size=VOCABULARY, num_key_value_heads=1, max_position_embeddings=2**15, **SHAPE)
    model = AutoModelForCausalLM.from_config(config).eval()
    count, length, choices, reply = WORK[work]
    prompts = torch.randint(VOCABULARY, (count, length)).tolist()
    menus = [torch.randint(VOCABULARY, (choices, reply)).tolist()] * count
    before, start = _peak(), time.perf_counter()
    with torch.set_grad_enabled(gradients):
        if work == "plain pass":
            tokens = torch.tensor([prompts[0] + menus[0][0]])
            scores = model(tokens, logits_to_keep=reply + 1, use_cache=False).logits.log_softmax(-1)
        else:
            scores = torch.cat(score_candidates(model, prompts, menus))
    if gradients:
        scores.sum().backward()
    print(_peak(), _peak() - before, time.perf_counter() - start)


def _peak() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gradients", action="store_true")
    parser.add_argument(
        "--only", choices=WORK, help="run this here, and print its peak, its rise and its time"
    )
    args = parser.parse_args()
    if args.only:
        run(args.only, args.gradients)
        return
    print("| Work | Peak GB | Of which the work | Seconds |\n|---|--:|--:|--:|")
    for work in WORK:
        output = subprocess.check_output([sys.executable, *sys.argv, "--only", work])
        print("| {} | {:.2f} | {:.2f} | {:.0f} |".format(work, *map(float, output.split())), flush=True)


if __name__ == "__main__":
    main()
