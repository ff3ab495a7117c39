"""500 episodes from a policy table, against a model call a turn: `python benchmarks/episodes.py MODEL`."""

import argparse
import copy
import json
import time
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from fullgroup.dining.game import Game, play
from fullgroup.dining.model_table import TableScorer, softmax_policy
from fullgroup.dining.policy_table import episode_keys, play_table, table_agent
from fullgroup.dining.prompts import table_menus
from fullgroup.dining.settings import ProtocolSettings
from fullgroup.models.prompts.rendering import Renderer

GAME, EPISODES = Game(5, 10), 500
BARE = ProtocolSettings(reply="bare")


@torch.no_grad()
def plain_scores(
    model: Any, shared: Any, prompts: list[list[int]], menus: list[list[list[int]]]
) -> np.ndarray:
    """Plain transformers at its best: all prompts in one batch after their cached shared opening, and then
    all replies in one batch on the prompts' cache. The prompts are of one length."""
    cache, device = copy.deepcopy(shared), model.device
    ids = torch.tensor([prompt[cache.get_seq_length() :] for prompt in prompts], device=device)
    cache.batch_repeat_interleave(len(prompts))
    first = model(ids, past_key_values=cache, logits_to_keep=1).logits
    replies = [torch.tensor(reply, device=device) for menu in menus for reply in menu]
    padded = torch.nn.utils.rnn.pad_sequence(replies, batch_first=True, padding_value=-1)
    cache.batch_repeat_interleave(len(menus[0]))
    rest = model(padded[:, :-1].clamp(min=0), past_key_values=cache).logits
    logits = torch.cat([first.repeat_interleave(len(menus[0]), dim=0), rest], dim=1).float()
    tokens = logits.log_softmax(dim=-1).gather(2, padded.clamp(min=0)[..., None])[..., 0]
    return (tokens * (padded >= 0)).sum(dim=1).view(len(prompts), -1).double().cpu().numpy()


@torch.no_grad()
def play_plainly(model: Any, renderer: Renderer, keys: np.ndarray) -> np.ndarray:
    """Plays with the model scoring every running episode at every turn, and returns the scores it saw."""
    prompts, menus = table_menus(renderer, GAME, BARE)
    opening = next(i for i, column in enumerate(zip(*prompts, strict=False)) if len(set(column)) > 1)
    shared = model(
        torch.tensor([prompts[0][:opening]], device=model.device), logits_to_keep=1
    ).past_key_values
    scores = np.full((GAME.rows, len(menus[0])), np.nan)

    def agent(turns: range, seen: Any, live: np.ndarray) -> Any:
        running = seen[0][live].tolist()
        for length in {len(prompts[row]) for row in running}:
            rows = [row for row in running if len(prompts[row]) == length]
            scores[rows] = plain_scores(model, shared, [prompts[r] for r in rows], [menus[r] for r in rows])
        return table_agent(softmax_policy(np.nan_to_num(scores), 1), keys)(turns, seen, live)

    play(GAME, agent, len(keys))
    return scores


def measure(
    model: Any, tokenizer: Any, plain_episodes: int = 8, token_budget: int | None = None
) -> dict[str, Any]:
    renderer, keys = Renderer(tokenizer), episode_keys(GAME, range(EPISODES), "benchmark")
    scorer = TableScorer(model, renderer, token_budget)
    scorer.scores(Game(2, 2), BARE)  # warms up
    start = time.perf_counter()
    scores = scorer.scores(GAME, BARE)
    play_table(GAME, softmax_policy(scores, 1), keys)
    middle = time.perf_counter()
    plain = play_plainly(model, renderer, keys[:plain_episodes])
    extrapolated = (time.perf_counter() - middle) * EPISODES / plain_episodes
    return {
        "table_seconds": middle - start,
        "plain_seconds_extrapolated": extrapolated,
        "extrapolated_from_episodes": plain_episodes,
        "ratio": extrapolated / (middle - start),
        "largest_score_difference": float(np.nanmax(np.abs(plain - scores))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder or a hub id")
    parser.add_argument("--plain-episodes", type=int, default=8)
    args = parser.parse_args()
    device, dtype = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=dtype).to(device).eval()
    print(
        json.dumps(measure(model, AutoTokenizer.from_pretrained(args.model), args.plain_episodes), indent=2)
    )


if __name__ == "__main__":
    main()
