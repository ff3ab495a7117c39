"""The columns of each kind of record."""

from fullgroup.store.columns import BYTES, FLAG, INT, INTS, REAL, REALS, TEXT, TEXTS, kind
from fullgroup.store.dining_schemas import DINING_KINDS

_QUESTION = {"suite": TEXT, "split": TEXT, "question_id": TEXT}
_CHECKPOINT = {"arm": TEXT, "seed": INT, "step": INT}

KINDS = {
    "questions": kind(
        _QUESTION,
        family=TEXT,
        shape=TEXT,
        text=TEXT,
        sequences=TEXTS,
        options=TEXTS,
        answer=INT,
        answers=TEXTS,
    ),
    "references": kind({"suite": TEXT, "family": TEXT, "sequence": TEXT}, label=TEXT),
    "leakage": kind({"suite": TEXT, "family": TEXT, "split": TEXT, "reason": TEXT}, removed=INT),
    "evidence": kind({**_QUESTION, "tool": TEXT}, entries=TEXTS),
    "verdicts": kind({**_QUESTION, "tool": TEXT}, family=TEXT, options=INT, correct=FLAG),
    # `failure` is `cut_off`, `filtered` or `malformed_call` where a reply holds no answer for that cause.
    # `grade`, from 0 to 1, is a free-text answer's, which is `correct` at 1.
    # `shown` is the subset less the tools that had nothing to say, if any: equal ones are one call.
    # `evidence` is `real`, `shuffled`, or `whole` for the whole library where `most_tools` rules it out.
    "outcomes": kind(
        {"reasoner": TEXT, "library": TEXT, "evidence": TEXT, **_QUESTION, "subset": INT},
        family=TEXT,
        answer=INT,
        correct=FLAG,
        input_tokens=INT,
        failure=TEXT,
        answered_by=TEXT,
        grade=REAL,
        shown=INT,
    ),
    "menus": kind(_QUESTION, prompt=TEXT, candidates=TEXTS, tools=TEXT, chat_template_kwargs=TEXT),
    # `rewards` are net of weighted `costs`. A log has nulls, and `propensities` for the rest. A task with
    # costs names the `candidates` that are on every menu.
    "rewards": kind(_QUESTION, rewards=REALS, costs=REALS, propensities=REALS, candidates=TEXTS),
    # On test: the floating-point `operations` of the decision, and whether training had `seen` the prompt.
    # On dev, a large menu has the `probabilities` of its likeliest `entries` only, and no `mass`.
    "choices": kind(
        {**_CHECKPOINT, "decoding": TEXT, **_QUESTION},
        library=TEXT,
        subset=INT,
        parsed=FLAG,
        probabilities=REALS,
        mass=REALS,
        operations=REAL,
        seen=FLAG,
        failure=TEXT,
        entries=INTS,
        familiarity=REAL,
    ),
    # Test prompts that are no independent draws: those of one `cluster` share a value of `group_by`.
    "clusters": kind({"suite": TEXT, "question_id": TEXT}, cluster=INT),
    # `calls` and `dev_calls` are the distinct prompts so far, in a run that asks on demand.
    "training": kind(
        _CHECKPOINT,
        loss=REAL,
        reward=REAL,
        entropy=REAL,
        dead_groups=REAL,
        menu_mass=REAL,
        parse_rate=REAL,
        learning_rate=REAL,
        grad_norm=REAL,
        calls=INT,
        dev_calls=INT,
    ),
    "checkpoints": kind(_CHECKPOINT, dev_score=REAL, selected=FLAG, final=FLAG, peak=FLAG),
    # `text` is a digest, and `embedding` holds little-endian float32. `cut`: it was over the encoder's limit.
    "embeddings": kind({"text": TEXT}, embedding=BYTES, tokens=INT, cut=FLAG),
    "heads": kind(
        {"arm": TEXT, "seed": INT},
        learning_rate=REAL,
        entropy_bonus=REAL,
        updates=INT,
        frozen_score=REAL,
        tuned_score=REAL,
        is_tuned=FLAG,
        max_tokens=INT,
        prompts=INT,
        cut_prompts=INT,
    ),
    "grid": kind({"arm": TEXT, "point": TEXT}, seeds=INT, dev_score=REAL, mean_dev_score=REAL, picked=FLAG),
    **DINING_KINDS,
}

# Columns that older records lack. They are read as null.
LATER_COLUMNS = {
    "training": ("menu_mass", "calls", "dev_calls"),
    "menus": ("tools", "chat_template_kwargs"),
    "outcomes": ("failure", "answered_by", "grade", "shown"),
    "questions": ("answers",),
    "rewards": ("costs", "propensities", "candidates"),
    "choices": ("failure", "operations", "seen", "entries", "familiarity"),
    "turns": ("messages",),
    "mixed_episodes": ("filtered", "malformed_calls", "answered_by"),
    "episodes": ("filtered", "malformed_calls", "answered_by"),
}
