import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiny
from fullgroup.dining import prompts
from fullgroup.dining.agents import reference_policy
from fullgroup.dining.free_play import play_free
from fullgroup.dining.game import ACTIONS, LEFT, NO_CALL, RELEASE, RIGHT, WAIT, Game
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.replies import read_call
from fullgroup.dining.settings import ProtocolSettings
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply
from fullgroup.models.prompts.rendering import Renderer

TOOL_TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{{ message.content }}{% for call in message.tool_calls or [] %}<tool_call>\n{{ call.function | tojson }}"
    "\n</tool_call>{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("left", LEFT),
        (" **Wait.**\n", WAIT),
        ("My left fork is taken.\nAction: RIGHT", RIGHT),
        ("Not <action>left</action> but <action> release </action>", RELEASE),
        ('I go left.\n<tool_call>\n{"name": "right", "arguments": {}}\n</tool_call>', RIGHT),
        ('[TOOL_CALLS][{"name": "wait", "arguments": {}}, {"name": "left", "arguments": {}}]', WAIT),
        ("[TOOL_CALLS]release[CALL_ID]a1b2c3d4e[ARGS]{}", RELEASE),
        ("releasea1b2c3d4e{}", RELEASE),
        ('<|python_tag|>{"type": "function", "name": "left", "parameters": {}}', LEFT),
        ("<tool_call>\n<function=right>\n</function>\n</tool_call>", RIGHT),
        ("<think><action>left</action>?</think>\nwait", WAIT),
        ('{"name": "left"} maybe</think><action>right</action>', RIGHT),
        ("[THINK]\nleft\n[/THINK]release", RELEASE),
    ],
)
def test_calls(text, action):
    assert read_call(Reply(text, 0, False)) == (action, False)


@pytest.mark.parametrize(
    ("reply", "thinking", "expected"),
    [
        (Reply("", 0, False), False, (NO_CALL, False)),
        (Reply("<think>hm</think>\n", 0, False), True, (NO_CALL, False)),
        (Reply("Nothing is left, right?", 0, False), False, (NO_CALL, True)),
        (Reply('{"name": "eat", "arguments": {}}', 0, False), False, (NO_CALL, True)),
        (Reply("<think><action>left</action> or", 0, True), False, (NO_CALL, False)),
        (Reply("Say <action>left</action>? Or", 0, True), True, (NO_CALL, False)),
        (Reply("<action>left</action> since", 0, True), False, (LEFT, False)),
        (Reply("Right", 0, True), False, (NO_CALL, False)),
        (Reply("left", 0, False, [{"name": "wait", "arguments": "{}"}]), False, (WAIT, False)),
        (Reply("", 0, False, [{"name": "eat", "arguments": "{}"}]), False, (NO_CALL, True)),
    ],
)
def test_silence_failure_and_truncation_are_told_apart(reply, thinking, expected):
    assert read_call(reply, thinking) == expected


@given(st.text(), st.sampled_from(range(NO_CALL)))
def test_no_thought_changes_the_call(thought, action):
    assert read_call(Reply(f"<think>{thought}</think>{ACTIONS[action]}", 0, False), True).action == action


@pytest.mark.parametrize("form", ["tool", "tagged", "bare"])
def test_free_mode_accepts_the_menus_replies(form):
    tokenizer = copy.deepcopy(tiny.tokenizer())
    tokenizer.chat_template = TOOL_TEMPLATE
    asked, candidates = prompts.table_menus(
        Renderer(tokenizer), Game(2, 5, show_meals=True), ProtocolSettings(reply=form)
    )
    assert len(set(map(tuple, asked))) == 9 * 2 * 3
    assert candidates[0][NO_CALL] == [tokenizer.eos_token_id]
    calls = [read_call(Reply(tokenizer.decode(ids[:-1]), 0, False)) for ids in candidates[0]]
    assert calls == [(action, False) for action in range(len(ACTIONS))]
    assert prompts.template_form("auto", Renderer(tokenizer)) == "tool"


def test_a_template_without_tools():
    assert prompts.template_form("auto", Renderer(tiny.tokenizer())) == "tagged"
    with pytest.raises(UserError, match="has no tools"):
        prompts.template_form("tool", Renderer(tiny.tokenizer()))


@pytest.mark.parametrize(("order", "batches"), [("turns", 15), ("simultaneous", 5)])
def test_free_play_is_the_same_game_in_lock_step(order, batches):
    game, sizes = Game(3, 5, order), []
    table = play_table(
        game, np.full((game.rows, 5), [0.4, 0.2, 0.1, 0.1, 0.2]), episode_keys(game, range(30))
    )

    def speak(turns):
        sizes.append(len(turns))
        assert [turn.observation for turn in turns] == [table.observations[t, e] for e, t, *_ in turns]
        return [Reply(ACTIONS[table.actions[turn, episode]], 0, False) for episode, turn, *_ in turns]

    free, transcript = play_free(game, speak, 30)
    assert (free.holds == table.holds).all()
    assert (len(sizes), sum(sizes)) == (batches, table.played.sum())
    assert sizes[-1] < sizes[0]
    assert (transcript.parse_failures == table.played.sum(axis=0) - table.outcomes.calls).all()


def test_truncation_does_not_pass_for_silence():
    game = Game(2, 3)
    cut, transcript = play_free(game, lambda turns: [Reply("<think>so", 0, True)] * len(turns), 1)
    silent = play_table(game, reference_policy("silent", game), episode_keys(game, range(1)))
    assert (cut.actions == silent.actions).all()
    assert (transcript.truncations[0], transcript.parse_failures[0]) == (6, 0)
