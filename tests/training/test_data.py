"""The data that people bring: tables, streams, mistakes, and more of it than fits in memory at once."""

import io
import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from datasets import Dataset, DatasetDict, IterableDataset

import tiny
from fullgroup import FGPOConfig, FGPOTrainer, rank_candidates
from fullgroup.errors import UserError
from fullgroup.training import rows as reading
from fullgroup.training import visits

ROWS = [
    {
        "prompt": [{"role": "user", "content": text}],
        "candidates": ["left", "right"],
        "rewards": [0.1 * n, 1.0],
    }
    for n, text in enumerate(["which fork", "splice site", "the organism"])
]


@pytest.fixture(scope="module")
def model():
    return tiny.model(num_hidden_layers=1)


@pytest.fixture
def trainer(model, tmp_path):
    """It trains at a learning rate of 0, so the model can be shared."""

    def make(rows=None, eval_rows=None, reward_func=None, **settings):
        usual = {"learning_rate": 0.0, "per_device_train_batch_size": 2, "disable_tqdm": True}
        args = FGPOConfig(output_dir=str(tmp_path), **usual | settings)
        return FGPOTrainer(model, args, rows, eval_rows, tiny.tokenizer(), reward_func)

    return make


def from_parquet():
    pd.DataFrame(ROWS).to_parquet(file := io.BytesIO())
    return pd.read_parquet(file)


FORMS = {
    "DataFrame": lambda: from_parquet().set_axis([7, 7, 1]),
    "records": lambda: from_parquet().to_dict("records"),
    "Series": lambda: [row for _, row in from_parquet().iterrows()],
    "record array": lambda: from_parquet().to_records(),
    "arrays": lambda: np.array([{key: np.array(cell) for key, cell in row.items()} for row in ROWS]),
    "tensors": lambda: [row | {"rewards": torch.tensor(row["rewards"], dtype=torch.float64)} for row in ROWS],
    "columns": lambda: pd.DataFrame(ROWS).to_dict("list"),
    "Arrow": lambda: pa.Table.from_pylist(ROWS),
    "numpy format": lambda: Dataset.from_list(ROWS).with_format("numpy"),
    "pandas format": lambda: Dataset.from_list(ROWS).with_format("pandas"),
    "stream": lambda: Dataset.from_list(ROWS).to_iterable_dataset(),
    "generator": lambda: iter(ROWS),
}


def test_every_container_gives_what_a_list_does(trainer):
    expected = trainer().evaluate(ROWS)
    for name, form in FORMS.items():
        run = trainer(form(), form())
        assert run.evaluate() == expected, name
        assert [example.rewards.tolist() for example in run._examples] == [row["rewards"] for row in ROWS], (
            name
        )


def test_a_dataset_dict_trains_on_train_and_evaluates_each_split(trainer):
    splits = DatasetDict(test=Dataset.from_list(ROWS[:1]), train=Dataset.from_list(ROWS[1:]))
    run = trainer(splits, splits, num_train_epochs=1, logging_steps=1)
    assert run.train().global_step == 1
    assert run.evaluate()["eval_train_reward"] == pytest.approx(run.state.log_history[0]["reward"])
    assert run.evaluate("test")["eval_reward"] == run.evaluate(ROWS[:1])["eval_reward"]
    with pytest.raises(UserError, match=r"no split 'train' .*\['a', 'b'\]"):
        trainer({"a": ROWS, "b": ROWS})


def numbered(count=None):
    """A row's rewards are its number, so an update's logged reward tells which rows it had."""
    for number in itertools.islice(itertools.count(), count):
        yield ROWS[0] | {"rewards": [number, number], "number": number}


@pytest.mark.filterwarnings("ignore:every menu's rewards")
@pytest.mark.parametrize(
    ("stream", "function", "means"),
    [
        (lambda: IterableDataset.from_generator(numbered), None, [0.5, 2.5, 4.5, 6.5]),
        (lambda: IterableDataset.from_generator(numbered, gen_kwargs={"count": 5}), None, [0.5, 2.5, 2, 1.5]),
        (lambda: numbered(5), lambda prompt, candidate, number: -number, [-0.5, -2.5, -2, -1.5]),
    ],
    ids=["endless", "read again", "generator"],
)
def test_a_stream_is_read_in_order_and_resumed_at_its_place(
    trainer, tmp_path, monkeypatch, stream, function, means
):
    monkeypatch.setattr(reading, "LOOK_AHEAD", 2)
    for checkpoint in (None, str(tmp_path / "checkpoint-2")):
        run = trainer(stream(), reward_func=function, max_steps=4, logging_steps=1, save_steps=2)
        run.train(checkpoint)
        assert [entry["reward"] for entry in run.state.log_history[:-1]] == pytest.approx(means)


def test_an_endless_stream_is_refused_where_all_rows_are_needed(trainer, monkeypatch):
    monkeypatch.setattr(reading, "LONGEST_STREAM", 50)
    with pytest.raises(UserError, match="has not ended after 50 rows; set max_steps"):
        trainer(numbered())
    with pytest.raises(UserError, match="has not ended after 50 rows; take a part"):
        trainer().evaluate(numbered())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rewards": [1.0, float("nan")]}, "the reward of 'right' must be a finite number"),
        ({"rewards": [1.0]}, "2 candidates need as many rewards"),
        ({"rewards": {0: 1.0, 1: 0.0}}, "the rewards must be a list in the candidates' order, not a dict"),
        ({"rewards": None}, "there is no column 'rewards'"),
        ({"candidates": "ab"}, "the candidates must be a list of one or more texts"),
        ({"candidates": ["a"] * 5000}, ".* limit is 4,096"),
        ({"candidates": [[5, -100], [6]]}, "candidate 0: message 1 must be a dict, got 5"),
        ({"prompt": "é" * 3000}, ".* context is 4,096"),
        ({"prompt": 7}, "the prompt must be text or a list of chat messages"),
        ({"prompt": [{"role": "user", "content": None}]}, "message 1 has no content and no tool call"),
        ({"tools": "[{"}, "tools is not valid JSON"),
    ],
)
def test_bad_rows_are_named(trainer, change, cause):
    with pytest.raises(UserError, match=f"row 1: {cause}"):
        trainer([ROWS[0], ROWS[0] | change])


@pytest.mark.parametrize("temperature", [0, -1.0, float("nan")])
def test_a_temperature_must_be_positive(model, temperature):
    with pytest.raises(UserError, match=f"temperature must be positive .* got {temperature}"):
        FGPOConfig(temperature=temperature)
    with pytest.raises(UserError, match=f"temperature must be positive .* got {temperature}"):
        rank_candidates(model, "which", ["a", "b"], tiny.tokenizer(), temperature)


def test_a_repeated_candidate_gets_a_warning(trainer, model):
    with pytest.warns(UserWarning, match="row 1: the candidate 'left' is repeated"):
        trainer([ROWS[0], ROWS[0] | {"candidates": ["left", "left"]}])
    with pytest.warns(UserWarning, match="the candidate 'a' is repeated"):
        rank_candidates(model, "which", np.array(["a", "b", "a"]), tiny.tokenizer())


def test_the_budget_is_sized_by_device_unless_it_is_given(trainer, monkeypatch):
    monkeypatch.setattr("fullgroup.models.scoring.budget.TOKEN_BUDGET", 77)
    assert (trainer().token_budget, trainer(token_budget=5).token_budget) == (77, 5)


def test_evaluation_holds_a_few_budgets_of_menus_at_a_time_and_gives_the_same(trainer, monkeypatch):
    rows = [{"prompt": f"{n} " + "é" * 30, "candidates": ["a", "b"], "rewards": [0, n]} for n in range(12)]
    expected, held, group = trainer().evaluate(rows), [], visits.group_menus
    monkeypatch.setattr(visits, "group_menus", lambda *menus: held.append(len(menus[0])) or group(*menus))
    assert trainer(token_budget=16).evaluate(rows) == pytest.approx(expected, rel=1e-5)
    assert held == [4, 4, 4]
