"""The text of `docs/records.md`: each kind of record, from its schema and the meanings below."""

from collections.abc import Iterator

import pyarrow as pa

from fullgroup.analysis.own_sql import NOT_OFFERED
from fullgroup.store.pack import PACKED_KINDS
from fullgroup.store.schemas import KINDS

_INTRODUCTION = """# Records

A study keeps its facts as Parquet files, under `results/<study>/records/<kind>/`.
In [your own table](extending.md#your-own-table) each kind is a view of that name.
The columns in **bold** identify a row. A column that a record of an earlier release lacks reads as null.
Places in a list count from 0, and DuckDB's lists from 1, so a choice's reward is `rewards[subset + 1]`.
`make docs` writes this page from the code.

## Replies that are off the menu

Only a generated reply can be off the menu. A join that drops it makes a method look better than it is.
The views `task_scores`, `selection_scores` and `dining_scores` apply these rules.

| Where | In the record | Counts as |
|---|---|---|
| A task | `choices.parsed` is false, and `subset` is null | The menu's lowest reward, with its cost |
| A log | The same | The lowest test reward |
| A selector | `choices.parsed` is false, and `subset` is 0 | No tools |
| A reasoner | `outcomes.answer` is null; for free text, `grade` is 0 | Not right |
| A philosopher | Among `episodes.parse_failures` and `no_calls` | No call |
"""

_USUAL = {
    "agent": "A reference agent, an untrained model, or an arm.",
    "answered_by": "The endpoint's name for the model that answered.",
    "arm": "An arm of the config.",
    "deadlock": "It ended with every seat holding one fork.",
    "episode": "The episode's number in its game.",
    "failure": "`cut_off`, `filtered` or `malformed_call`, where a reply holds no answer for that cause.",
    "family": "A kind of question.",
    "filtered": "Turns whose reply an endpoint filtered.",
    "library": "The set of tools to choose from. Null in a task.",
    "malformed_calls": "Turns whose tool call an endpoint found malformed.",
    "meals": "Of each seat.",
    "mode": "`menu` for actions drawn from a scored table; otherwise replies were generated.",
    "parse_failures": "Turns whose reply was not empty and held no readable call. Null in `menu` mode.",
    "philosophers": "Seats at the table.",
    "question_id": "The question or prompt. A pack has a digest in place of an id from your file.",
    "reward": "The reward's name.",
    "rounds": "The most rounds that an episode lasts.",
    "seed": "The run's seed, or 0 where there is none.",
    "split": "`train`, `dev` or `test`.",
    "step": "Updates so far, or 0 without training.",
    "suite": "The suite of questions, or the task.",
    "tool": "The tool's name.",
    "truncations": "Turns whose reply was cut off. Null in `menu` mode.",
    "turn_order": "Whether seats act in turn or all at once.",
    "turns": "Turns played, by all seats.",
}

# What a row is, and the columns that mean something of their own.
_MEANINGS: dict[str, tuple[str, dict[str, str]]] = {
    "questions": (
        "A question of tool selection.",
        {
            "shape": "The options are words (`label`) or sequences (`sequence`), or there are none (`free`).",
            "text": "The wording, without any sequence.",
            "sequences": "Those that it asks about.",
            "options": "The answers to choose from.",
            "answer": "The place of the right option.",
            "answers": "Those that are accepted, where the answer is free text.",
        },
    ),
    "references": (
        'A labelled sequence that tools may consult. In SQL, write `"references"`.',
        {"sequence": "Its bases.", "label": "Its class."},
    ),
    "leakage": (
        "Sequences that were removed for one reason.",
        {"reason": "`duplicate`, `reverse_complement` or `shared_stretch`.", "removed": "How many."},
    ),
    "evidence": (
        "What a tool said of a question.",
        {"entries": "A text for each sequence, or for the question."},
    ),
    "verdicts": (
        "Whether a tool alone would answer a question.",
        {"options": "How many the question has.", "correct": "Null where the tool points to no option."},
    ),
    "outcomes": (
        "A reasoner's answer to a question, with one subset of tools.",
        {
            "reasoner": "The frozen model that answered.",
            "library": "The set of tools that the subset is of.",
            "evidence": "`real`; `shuffled` is another question's; `whole` is all tools, past `most_tools`.",
            "subset": "Bit i is set if the library's tool i is used.",
            "answer": "The place of the option that it chose. Null if none, or for free text.",
            "correct": "The answer is right; for free text, its grade is 1.",
            "input_tokens": "Of the reasoner's prompt.",
            "grade": "Of a free-text answer, from 0 to 1.",
            "shown": "The subset less the tools that had nothing to say, if there were any.",
        },
    ),
    "menus": (
        "A prompt of a task.",
        {
            "prompt": "Its text, or its conversation.",
            "candidates": "The menu.",
            "tools": "The tools that its chat template is given, as JSON.",
            "chat_template_kwargs": "Its arguments for the chat template, as JSON.",
        },
    ),
    "rewards": (
        "What the candidates of a task's prompt are worth.",
        {
            "rewards": "Of each candidate, less its weighted cost. In a log, null where it is unknown.",
            "costs": "Of each candidate, in a task with costs.",
            "propensities": "In a log: the chance with which each rewarded candidate was chosen.",
            "candidates": "In a task with costs: the names of those that are on every menu.",
        },
    ),
    "choices": (
        "What a method chose. Test has the selected checkpoint, and dev all those of a language model.",
        {
            "arm": "An arm or a baseline. A name that ends in `@library` belongs to that library.",
            "decoding": "`argmax` over the menu, or `free` generation.",
            "subset": "In a task, the place of the candidate. For a selector, as in `outcomes`.",
            "parsed": "The generated reply is on the menu. Null for `argmax`.",
            "probabilities": "The policy's, for each entry or for `entries`. Not packed for a task's test.",
            "mass": "The same under generation, renormalised on the menu or at each fork.",
            "operations": "On test: the floating-point operations of the decision.",
            "seen": "For `tfidf`: the prompt stands word for word among the training prompts.",
            "entries": "On dev, for a large menu: the places of its likeliest entries.",
            "familiarity": "How like the training prompts this one is, by which `Policy` abstains.",
        },
    ),
    "clusters": (
        "A test prompt that is no independent draw.",
        {"cluster": "Equal for prompts that share a value of `group_by`."},
    ),
    "training": (
        "What an update saw, before it was applied. A column is null where the objective has no such figure.",
        {
            "loss": "The mean over its prompts.",
            "reward": "The mean reward, expected or sampled.",
            "entropy": "Of the policy, in nats. In `free` mode, of its tokens.",
            "dead_groups": "The share of groups whose rewards are all equal.",
            "menu_mass": "The chance that an unmasked reply is on the menu.",
            "parse_rate": "The share of generated replies that are on the menu.",
            "learning_rate": "Of this update.",
            "grad_norm": "Before clipping.",
            "calls": "In a run that asks on demand: the reasoner's distinct prompts so far, for training. "
            "Under `scores_only`: the different rewards that draws have read so far.",
            "dev_calls": "The same for dev.",
        },
    ),
    "checkpoints": (
        "A checkpoint of a run.",
        {
            "dev_score": "What it earns on dev.",
            "selected": "It is the best on dev, and so the one that is tested.",
            "final": "It is the last.",
            "peak": "It is nearest to the highest training reward.",
        },
    ),
    "embeddings": (
        "A prompt's embedding.",
        {
            "text": "A digest of the prompt.",
            "embedding": "Little-endian float32.",
            "tokens": "Those that the encoder read.",
            "cut": "The prompt was over the encoder's limit.",
        },
    ),
    "heads": (
        "What dev picked for a head.",
        {
            "learning_rate": "Of the frozen head.",
            "entropy_bonus": "Its β.",
            "updates": "After which it was kept.",
            "frozen_score": "Its dev score.",
            "tuned_score": "The best dev score while the encoder was tuned, if it was.",
            "is_tuned": "The tuned encoder was kept.",
            "max_tokens": "The encoder's limit.",
            "prompts": "Those that were embedded.",
            "cut_prompts": "Those that were over the limit.",
        },
    ),
    "grid": (
        "A point of an arm's grid. In SQL, other records have only the picked point, under the arm's name.",
        {
            "point": "The arm with one value for each setting.",
            "seeds": "Its runs.",
            "dev_score": "The mean of their selected checkpoints.",
            "mean_dev_score": "The mean of all their checkpoints, which breaks ties.",
            "picked": "Dev chose it.",
        },
    ),
    "episodes": (
        "An episode of the dining philosophers.",
        {
            "waits": "Turns whose call was `wait`.",
            "calls": "Turns with a call.",
            "no_calls": "Turns with none, parse failures included.",
            "action_counts": "Of left, right, release, wait and no call.",
        },
    ),
    "episode_rewards": (
        "Your own reward of a test episode. `dining_scores` has these beside the built-in ones.",
        {"value": "What the reward gave."},
    ),
    "turns": (
        "A test episode, turn by turn. Place t of each list is seat t % N in round t // N.",
        {
            "actions": "0 left, 1 right, 2 release, 3 wait, 4 no call, 5 filtered, 6 a malformed call.",
            "holds": "Its forks after the turn: 0 none, 1 the left, 2 the right, 3 both, which is a meal.",
            "replies": "As they were generated.",
            "messages": "What the seat sent its neighbours.",
        },
    ),
    "mixed_episodes": (
        "An episode at a table of several agents.",
        {
            "lineup": "The table's name under `cross_play.tables`, if it is one.",
            "host": "Otherwise the agent in every seat but one.",
            "guest": "The agent in that seat, which is `episode` modulo N.",
            "seats": "The agent in each.",
        },
    ),
    "audit": (
        "A reference agent under a reward, in one game.",
        {
            "episodes": "Those that it played.",
            "score": "Its mean reward.",
            "meals": "Its mean meals.",
            "deadlock_rate": "The share of its episodes that deadlock.",
            "outranks": "If it serves no meals: the agents that serve some and score lower.",
            "meal_drop": "The most that one more meal lowers the score of one of its episodes.",
            "meal_drop_example": "The meals and rewards behind that fall.",
            "passed": "The verdict on the whole reward.",
        },
    ),
}
_TYPES = {"string": "text", "int64": "integer", "int8": "integer", "double": "number", "binary": "bytes"}


def records_page() -> str:
    return "\n".join([_INTRODUCTION, *(line for name in sorted(KINDS) for line in _kind(name))])


def _kind(name: str) -> Iterator[str]:
    about, own = _MEANINGS[name]
    notes = [about, *["Not in packs."] * (name not in PACKED_KINDS), *["Not a view."] * (name in NOT_OFFERED)]
    yield from (f"## `{name}`", "", " ".join(notes), "", "| Column | Type | Meaning |", "|---|---|---|")
    for field in KINDS[name].schema:
        column = f"**`{field.name}`**" if field.name in KINDS[name].key else f"`{field.name}`"
        yield f"| {column} | {_type(field.type)} | {(_USUAL | own)[field.name]} |"
    yield ""


def _type(given: pa.DataType) -> str:
    return f"{_type(given.value_type)} list" if pa.types.is_list(given) else _TYPES.get(str(given), "boolean")
