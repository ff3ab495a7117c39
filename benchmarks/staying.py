"""Ways of staying on the menu, at equal CPU time: the reward by arg-max, and by plain generation."""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, PrinterCallback, TrainerCallback
from transformers.utils import logging

from fullgroup import FGPOConfig, FGPOTrainer
from fullgroup.models.hub.onednn import speed_up
from intent_tasks import TASKS, Row


@dataclass(frozen=True)
class Recipe:
    """The weights of the mass on the menu, and of the best entry's next-token loss, by the share of time."""

    weights: Callable[[float], tuple[float, float]] | None = None
    """None for the library's own."""
    objective: str = "fgpo"
    policy: str = "constrained"
    rank: int = 8

    def loss(self, logits: Any, entry: int, known: Any, _: Any, progress: float) -> torch.Tensor:
        assert self.weights is not None
        mass, imitation = self.weights(progress)
        is_best = len(set(known.values())) > 1
        return -mass * logits.log_mass(entry) - is_best * imitation * logits.scores()[entry]


RECIPES = {
    "default": Recipe(),
    "mass 0.2": Recipe(lambda t: (0.2, 0)),
    "best entry 0.1": Recipe(lambda t: (0, 0.1)),
    "mass 0.1, best entry 0.3 to 0": Recipe(lambda t: (0.1, 0.3 * (1 - t))),
    "mass 0.2, best entry 1 to 0": Recipe(lambda t: (0.2, 1 - t)),
    "default, rank 32": Recipe(rank=32),
    "default, log_reward": Recipe(objective="log_reward"),
    "default, grpo": Recipe(objective="grpo"),
    "default, mean": Recipe(policy="mean"),
}


class Clock(TrainerCallback):
    """Ends training after some CPU time. The rate falls over the second half of it."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.share = seconds, 0.0

    def rate(self, step: int) -> float:
        return min((step + 1) / 3, 1, 2 * max(1 - self.share, 0))

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.start = time.process_time()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.share = (time.process_time() - self.start) / self.seconds
        state.max_steps = int(state.global_step / self.share)
        control.should_training_stop = state.max_steps <= state.global_step


def train(args: argparse.Namespace, recipe: Recipe, rows: list[Row], folder: Path) -> FGPOTrainer:
    config = FGPOConfig(
        str(folder),
        objective=recipe.objective,
        policy=recipe.policy,
        stay_on_menu=True,
        learning_rate=1e-3,
        per_device_train_batch_size=12,
        max_steps=10**5,
        seed=args.seed,
        use_cpu=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    model = speed_up(AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32))
    lora = LoraConfig(r=recipe.rank, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM")
    clock, tokenizer = Clock(args.seconds), AutoTokenizer.from_pretrained(args.model)
    trainer = FGPOTrainer(model, config, rows, None, tokenizer, callbacks=[clock], peft_config=lora)
    trainer.remove_callback(PrinterCallback)
    trainer.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(trainer.create_optimizer(), clock.rate)
    if recipe.weights is None:
        trainer.train()
    else:
        with patch("fullgroup.training.visits.stay_on_menu_loss", recipe.loss):
            trainer.train()
    return trainer


@torch.no_grad()
def generated(model: Any, tokenizer: Any, rows: list[Row]) -> list[str]:
    """Through plain transformers, with no mask."""
    replies: dict[int, str] = {}
    order = sorted(range(len(rows)), key=lambda index: len(str(rows[index]["prompt"])))
    for start in range(0, len(order), 50):
        batch = order[start : start + 50]
        inputs = tokenizer.apply_chat_template(
            [rows[index]["prompt"] for index in batch],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
            tokenizer_kwargs={"padding_side": "left"},
        )
        tokens = model.generate(**inputs, max_new_tokens=10, do_sample=False)[
            :, inputs["input_ids"].shape[1] :
        ]
        replies.update(zip(batch, tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True))
    return [replies[index] for index in range(len(rows))]


@torch.no_grad()
def results(trainer: FGPOTrainer, rows: list[Row]) -> tuple[float, float, float]:
    """A reply that is off the menu earns nothing."""
    best = trainer.evaluate(rows)["eval_top_reward"]
    replies = generated(trainer.model.eval(), trainer.processing_class, rows)
    worth = [dict(zip(row["candidates"], row["rewards"], strict=True)) for row in rows]
    earned = [rewards.get(reply) for rewards, reply in zip(worth, replies, strict=True)]
    return best, fmean(value or 0 for value in earned), fmean(value is not None for value in earned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with clinc150/ and nlupp/")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--split", choices=["tuning", "dev"], default="tuning")
    parser.add_argument("--seconds", type=float, default=150, help="of training, on one thread")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the last run's adapter")
    args = parser.parse_args()
    torch.set_num_threads(1)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    print("| Task | Recipe | Updates | Arg-max | Generated | On the menu |\n|---|---|--:|--:|--:|--:|")
    for name in args.recipes:
        for task in args.tasks:
            data = TASKS[task](args.data)
            with tempfile.TemporaryDirectory() as scratch:
                trainer = train(args, RECIPES[name], data.train, args.keep or Path(scratch))
            figures = " | ".join(f"{value:.3f}" for value in results(trainer, getattr(data, args.split)))
            print(f"| {task} | {name} | {trainer.state.global_step} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
