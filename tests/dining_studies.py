"""A small dining study on the tiny model."""

from functools import cache

import studies
from fullgroup.store.records import read_rows


def config(folder, model):
    return {
        "models": {"tiny": {"source": str(model)}},
        "folders": {"results": str(folder / "results")},
        "dining": {
            "protocol": {"reply": "bare", "reply_tokens": 3},
            "audit": {"philosophers": [3], "rounds": [5], "episodes": 50},
            "evaluation": {
                "menu": {"philosophers": [2, 3], "rounds": [5], "episodes": 20},
                "free": {"philosophers": [2], "rounds": [2], "episodes": 3},
                "sweep": {"philosophers": [3], "rounds": [5], "episodes": 50},
            },
            "training": {
                "model": "tiny",
                "philosophers": [3],
                "steps": 4,
                "checkpoint_every": 2,
                "learning_rate": 0.01,
                "lora_rank": 4,
                "branch_episodes": 300,
            },
            "arms": {"grpo_paper": {"objective": "grpo", "reward": "paper"}, "full_welfare": {}},
        },
    }


plan = studies.plan


def rows(planned, kind, *parts):
    """Runs what this record needs, and reads it."""
    path = planned.record(kind, *parts)
    studies.run_here(planned, path)
    return read_rows([path])


def teach_action_words(folder):
    """Saves a tiny model that answers most turns with some action word, so that generated episodes differ."""
    for part in _talker():
        part.save_pretrained(folder)
    return folder


@cache
def _talker():
    import torch

    import tiny
    from fullgroup.dining.game import Game
    from fullgroup.dining.prompts import table_menus
    from fullgroup.dining.settings import ProtocolSettings
    from fullgroup.models.prompts.rendering import Renderer
    from fullgroup.models.scoring.candidates import score_candidates

    model, menus = (
        tiny.model(),
        table_menus(Renderer(tiny.tokenizer()), Game(2, 2), ProtocolSettings(reply="bare")),
    )
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(25):
        optimizer.zero_grad()
        (-torch.stack(score_candidates(model, *menus))[:, [0, 0, 1, 1, 2, 3, 4]].mean()).backward()
        optimizer.step()
    return model, tiny.tokenizer()
