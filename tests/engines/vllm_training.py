"""Run by vLLM's own Python: trains, and compares vLLM's probabilities with the trainer's as it generates."""

import json
import pickle
import sys
from functools import partialmethod
from pathlib import Path

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from vllm import LLM, SamplingParams

from fullgroup.pipeline.job import load_script
from fullgroup.training.run import TrainingRun

PROBE = [5, 6, 7]
seen = {"seeds": [], "apart": 0.0, "moved": 0.0}
models, generate, build = [], LLM.generate, TrainingRun.model


def build_and_remember(run):
    models.append(build(run))
    return models[-1]


def fit_and_remember(run, *arguments, fit=TrainingRun.fit):
    history = fit(run, *arguments)
    seen["ratios"] = [entry["sampling/importance_sampling_ratio/max"] for entry in history if "loss" in entry]
    return history


@torch.no_grad()
def generate_and_compare(llm, prompts, sampling_params, **rest):
    seen["seeds"] += [params.seed for params in sampling_params]
    (model,) = models
    (result,) = generate(llm, [{"prompt_token_ids": PROBE}], SamplingParams(max_tokens=1, logprobs=5), **rest)
    trained = model(torch.tensor([PROBE])).logits[0, -1].log_softmax(0)
    with model.disable_adapter():
        base = model(torch.tensor([PROBE])).logits[0, -1].log_softmax(0)
    for token, entry in result.outputs[0].logprobs[0].items():
        seen["apart"] = max(seen["apart"], abs(entry.logprob - trained[token].item()))
        seen["moved"] = max(seen["moved"], abs(entry.logprob - base[token].item()))
    return generate(llm, prompts, sampling_params, **rest)


def nudge(optimizer, *_):
    """A random model's replies all earn the same, so training alone would move no weight."""
    for group in optimizer.param_groups:
        for weight in group["params"]:
            weight.data += 0.05 * torch.randn_like(weight)


if __name__ == "__main__":
    LLM.generate, TrainingRun.model = generate_and_compare, build_and_remember
    TrainingRun.fit = fit_and_remember
    LLM.__init__ = partialmethod(LLM.__init__, enforce_eager=True, kv_cache_memory_bytes=2**27)  # for a CPU
    register_optimizer_step_post_hook(nudge)
    job = pickle.loads(Path(sys.argv[1]).read_bytes())
    load_script(job.script)(job)
    Path(sys.argv[2]).write_text(json.dumps(seen))
