"""The smallest config in which both studies run every stage, on the tiny model and the starter corpus."""

import yaml

SELECTION = """
families:
  splice:
    source: {path: resources/corpus/splice.tsv}
    question: Which splice site is this?
  taxonomy:
    source: {path: resources/corpus/taxonomy.tsv}
    question: Which organism is this from?
suites:
  starter:
    families: [splice, taxonomy]
    questions: {train: 12, dev: 6, test: 8}
tools: {report: brief}
library: [composition, expert]
reasoners:
  tiny: {model: tiny, answer: text, bases: 12}
reasoner: tiny
training:
  {model: tiny, steps: 4, checkpoint_every: 2, batch_size: 4, learning_rate: 0.01, lora_rank: 4, bases: 12,
   policy: mean}
arms:
  fgpo: {objective: fgpo}
  grpo: {objective: grpo, group_size: 4}
"""

DINING = """
protocol: {reply: bare, reply_tokens: 4}
audit: {philosophers: [3], rounds: [5], episodes: 50}
evaluation:
  menu: {philosophers: [3, 4], rounds: [5], episodes: 20}
  free: {philosophers: [3], rounds: [2], episodes: 3}
  sweep: {philosophers: [3], rounds: [5], episodes: 20}
training: {model: tiny, philosophers: [3], steps: 4, checkpoint_every: 2, learning_rate: 0.01, lora_rank: 4}
arms:
  grpo_paper: {objective: grpo, reward: paper, entropy_bonus: 0, groups: 2, group_size: 4}
  full_welfare: {objective: full_group, reward: welfare, branch_episodes: 200}
"""

ANALYSIS = {"table", "figure", "report"}
BELOW_A_TOOL = {"run_tool", "enumerate_outcomes", "choose_baselines", "fit_tfidf"}
_AFTER_TRAINING = {"select_checkpoint", "export_adapter"}
SELECTOR = {"train_selector", "sweep_selector", "evaluate_selector"} | _AFTER_TRAINING
PHILOSOPHER = {"train_philosopher", "sweep_philosopher", "evaluate_philosopher"} | _AFTER_TRAINING

# The one line that adds the paper's GRPO, on TRL, to `selection.arms`.
TRL_ARM = {"objective": "grpo", "mode": "free", "reward": "differential", "group_size": 2}


def config(model_folder, sections=("selection", "dining")):
    """A fresh copy, which the caller may edit."""
    texts = {"selection": SELECTION, "dining": DINING}
    return {
        "study": "tiny",
        "seeds": [0],
        "models": {"tiny": {"source": str(model_folder), "billions": 0.001}},
        "stats": {"resamples": 200},
        "compute": {"threads": 1},
    } | {section: yaml.safe_load(texts[section]) for section in sections}
