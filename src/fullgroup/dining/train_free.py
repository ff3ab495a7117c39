"""Episode-level GRPO in `free` mode, on TRL: every generated turn is a row with its episode's advantage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from datasets import Dataset
from trl import GRPOConfig
from trl.trainer.utils import pad

from fullgroup.dining import prompts
from fullgroup.dining.credit import turn_weights
from fullgroup.dining.curriculum import training_games
from fullgroup.dining.free_play import LIMIT_KEY, Turn, play_free
from fullgroup.dining.game import Episodes, Game
from fullgroup.dining.rewards import load_reward
from fullgroup.dining.settings import PhilosopherSettings
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply
from fullgroup.models.engines.failures import FailureCount, with_failure
from fullgroup.models.prompts.rendering import require_fit
from fullgroup.randomness import derive_seed
from fullgroup.training.advantages import group_advantages
from fullgroup.training.run import TrainingRun
from fullgroup.training.trl_grpo import SeededGRPOTrainer, grpo_arguments


@dataclass(frozen=True)
class Spoken:
    turn: Turn
    prompt_ids: list[int]
    reply_ids: list[int]
    log_probabilities: list[float] | None = None


class EpisodeGRPOTrainer(SeededGRPOTrainer):
    """TRL generates, keeps vLLM's weights in step, and computes the loss. The game makes the rows.

    An update's loss is the mean over episodes of the mean over their turns of TRL's per-reply loss.
    """

    def __init__(self, run: TrainingRun, settings: PhilosopherSettings) -> None:
        arm, protocol = settings.arm, settings.protocol
        self._run, self._arm, self._protocol = run, arm, protocol
        self._games = training_games(arm, protocol.show_meals)
        self._reward = load_reward(settings.reward)
        self._form = prompts.template_form(protocol.reply, run.renderer)
        episodes = arm.groups * arm.group_size
        if episodes < run.processes:
            raise UserError(
                f"{run.name} plays {episodes} episodes an update, too few for {run.processes} processes"
            )
        # TRL's own batches are placeholders here. Their count is how many passes an update's turns are split
        # into, and it must be even because TRL takes them for groups of two.
        most_turns = math.ceil(episodes / run.processes) * max(game.turns for game in self._games)
        size = run.workspace.compute.micro_batch
        passes = 2 * math.ceil(most_turns / size / 2)
        placeholders = len(self._games) * run.processes * passes * size // 2
        arguments = grpo_arguments(run, len(self._games), protocol.max_tokens) | {
            "num_generations": 2,
            "per_device_train_batch_size": size,
            "gradient_accumulation_steps": passes,
            # Over a long reply, rounding alone would take a whole sequence's ratio near 0.
            "vllm_importance_sampling_mode": "token_truncate",
        }
        model = run.model()
        require_fit(model.config, prompts.longest_prompt(run.renderer, self._games, protocol))
        super().__init__(
            model,
            reward_funcs=_never_called,
            args=GRPOConfig(**arguments),
            train_dataset=Dataset.from_dict({"prompt": [""] * placeholders}),
            processing_class=run.renderer.tokenizer,
        )

    def _generate_and_score_completions(self, _: Any) -> dict[str, torch.Tensor]:
        processes, total = self.accelerator.num_processes, self._arm.groups * self._arm.group_size
        mine = np.array_split(np.arange(total), processes)[self.accelerator.process_index]
        episodes, spoken = self._roll_out(self._games[self.state.global_step], mine)

        rewards = np.array(gather_object(self._reward(episodes.outcomes).tolist()))
        advantages, dead = group_advantages(rewards.reshape(-1, self._arm.group_size))
        calls, turns = np.sum(gather_object([(episodes.outcomes.calls.sum(), len(spoken))]), axis=0)
        for name, value in (
            ("reward", rewards.mean()),
            ("dead_groups", dead.mean()),
            ("parse_rate", calls / turns),
        ):
            self._metrics["train"][name].append(float(value))

        # Gradients are averaged over processes, whose numbers of episodes may differ.
        weights = turn_weights(episodes, advantages.ravel()[mine]) * len(mine) * processes / total
        return self._rows(spoken, [weights[said.turn.turn, said.turn.episode] for said in spoken])

    def _roll_out(self, game: Game, numbers: np.ndarray) -> tuple[Episodes, list[Spoken]]:
        spoken: list[Spoken] = []
        renderer, identity = self._run.renderer, ("train", self._run.seed, self.state.global_step)
        render = cache(
            lambda row, heard: renderer.ids(
                prompts.messages(game, row, self._form, self._protocol, heard),
                prompts.tools(self._form, self._protocol),
            )
        )

        def speak(turns: list[Turn]) -> list[Reply]:
            prompt_ids = [render(turn.observation, turn.heard) for turn in turns]
            seeds = [derive_seed(*identity, numbers[turn.episode], turn.turn) for turn in turns]
            drawn = zip(turns, prompt_ids, self.generate_seeded(prompt_ids, seeds), strict=True)
            said = [Spoken(turn, prompt, *sample) for turn, prompt, sample in drawn]
            spoken.extend(said)
            return [self._reply(each) for each in said]

        thinking, length = self._run.handle.settings.thinking, self._protocol.message_length
        episodes = play_free(game, speak, len(numbers), thinking, length)[0]
        if not self.state.global_step:  # a limit that does not fit; later lengths are what was learnt
            failures = FailureCount(self._run.handle.settings, len(spoken), LIMIT_KEY)
            for said in spoken:
                failures.add(with_failure(self._reply(said), self._run.handle.settings))
        return episodes, spoken

    def _reply(self, said: Spoken) -> Reply:
        ended = said.reply_ids[-1] in self.eos_token_ids
        text = self._run.renderer.tokenizer.decode(said.reply_ids[: -1 if ended else None])
        return Reply(text, len(said.prompt_ids), truncated=not ended)

    def _rows(self, spoken: list[Spoken], weights: list[float]) -> dict[str, torch.Tensor]:
        # TRL drops the rows that do not fill every pass equally, and gathers metrics on the assumption that
        # processes have equally many. So fill up with rows of no weight.
        most = max(gather_object([len(spoken)]))
        filler = most - len(spoken) + -most % self.args.steps_per_generation
        rows = spoken + [min(spoken, key=lambda said: len(said.reply_ids))] * filler
        prompt_ids, prompt_mask = self._padded([said.prompt_ids for said in rows], "left")
        reply_ids, reply_mask = self._padded([said.reply_ids for said in rows], "right")
        # TRL takes the mean over rows, and the weights are meant for a sum.
        advantages = torch.tensor(weights + [0.0] * filler, dtype=torch.float32) * len(rows)
        inputs = {
            "prompt_ids": prompt_ids,
            "prompt_mask": prompt_mask,
            "completion_ids": reply_ids,
            "completion_mask": reply_mask,
            "advantages": advantages.to(self.accelerator.device),
        }
        if self.use_vllm:
            drawn = pad([torch.tensor(said.log_probabilities) for said in rows], 0, "right")
            inputs["sampling_per_token_logps"] = drawn.to(self.accelerator.device)
        return inputs

    def _padded(self, sequences: Sequence[list[int]], side: str) -> tuple[torch.Tensor, torch.Tensor]:
        ids = [torch.tensor(sequence) for sequence in sequences]
        tokens = pad(ids, self._run.renderer.tokenizer.pad_token_id, side)
        mask = pad([torch.ones_like(row) for row in ids], 0, side)
        return tokens.to(self.accelerator.device), mask.to(self.accelerator.device)


def _never_called(**_: Any) -> list[float]:
    raise AssertionError("TRL requires a reward function, but a reward here belongs to a whole episode")
