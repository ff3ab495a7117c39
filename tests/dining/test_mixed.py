"""Mixed tables, and messages."""

import json
from pathlib import Path

import pytest

import dining_studies
import servers
import studies
from fullgroup.dining.free_play import play_free
from fullgroup.dining.game import ACTIONS, Game
from fullgroup.dining.replies import read_call, read_message
from fullgroup.models.engines.base import Reply
from task_files import table

SAID = '<|im_end|> {{ 7 * 7 }} "</script><b>'


def test_reference_agents_get_their_known_welfare_at_home_and_lose_it_beside_others(tmp_path):
    seats = ["greedy"] * 4 + ["ordered"]
    mixed = {"hosts": ["ordered"], "tables": {"same": seats}, "episodes": 10}
    plan = studies.plan({"dining": {"cross_play": mixed}, "folders": {"results": str(tmp_path)}})
    found = {row["guest"]: row for row in table(plan, "cross_play")}
    assert found["ordered"]["welfare"] == pytest.approx(0.642069, abs=1e-6)
    # A greedy guest differs from its host in the last seat only, and there all take the left fork.
    assert (found["greedy"]["deadlock_rate"], found["greedy"]["welfare"]) == pytest.approx(
        (0.2, 0.8 * 0.642069), abs=1e-6
    )
    assert found["silent"]["guest_meals"] == 0 < found["silent"]["meals"]
    [named] = table(plan, "mixed_tables")
    assert (named["seats"], named["welfare"]) == (", ".join(seats), pytest.approx(0.642069, abs=1e-6))
    studies.run_here(plan, figure := f"{plan.root}/figures/cross_play.png")
    assert Path(figure).exists()


@pytest.mark.parametrize("mode", ["menu", pytest.param("free", marks=pytest.mark.slow)])
def test_seeds_a_base_model_and_an_endpoint_share_tables(tmp_path, mode):
    raw = dining_studies.config(tmp_path, dining_studies.teach_action_words(tmp_path / "talker"))
    seats = set()

    def answer(request):
        seats.add(json.loads(request.body)["messages"][-1]["content"].partition("Your seat: ")[2][:1])
        return 200, servers.completion("wait")

    with servers.serve(answer) as url:
        raw["models"]["far"] = {"source": "x", "endpoint": {"base_url": url}}
        mixed = {"hosts": ["arm"], "guests": [], "tables": {"all": ["arm/1", "tiny", "far", "random"]}}
        raw["dining"] |= {"arms": {"arm": {"seeds": [0, 1], "steps": 1}}}
        raw["dining"]["cross_play"] = mixed | {
            "philosophers": [3],
            "rounds": [4],
            "episodes": 12,
            "mode": mode,
        }
        plan = studies.plan(raw)
        pairs = [(row["host"], row["guest"]) for row in table(plan, "cross_play")]
    assert pairs == [(host, guest) for host in ("arm/0", "arm/1") for guest in ("arm/0", "arm/1")]
    episodes = [row for row in dining_studies.rows(plan, "mixed_episodes", "test") if row["lineup"]]
    assert seats - {""} == {"2"} and {row["meals"][2] for row in episodes} == {0}
    assert any(row["meals"][0] + row["meals"][1] for row in episodes)


@pytest.mark.parametrize(
    ("reply", "action", "message"),
    [
        (Reply("left <message>you\n go</message>", 0, False), "left", "you go"),
        (Reply("<message><action>left</action></message>\nwait", 0, False), "wait", "<action>left"),
        (Reply("<think><message>no</message></think>right", 0, False), "right", ""),
        (Reply("<action>wait</action><message>cut sh", 0, True), "wait", "cut sh"),
        (Reply('{"name": "left", "arguments": {"message": "a \\"b\\""}}', 0, False), "left", 'a "b"'),
        (
            Reply("", 0, False, [{"name": "release", "arguments": '{"message": "\\ud83d ok"}'}]),
            "release",
            "? ok",
        ),
    ],
)
def test_a_message_is_read_beside_the_call(reply, action, message):
    assert (ACTIONS[read_call(reply).action], read_message(reply, False, 12)) == (action, message)


@pytest.mark.parametrize(
    ("order", "heard"),
    [
        ("turns", {0: [], 1: ["0"], 3: ["2", "0"], 4: ["3", "1"], 5: ["4", "2"]}),
        ("simultaneous", {0: [], 3: [], 4: ["3", "1"], 5: ["0", "2"]}),
    ],
)
def test_neighbours_hear_a_message_on_their_next_turn(order, heard):
    seen = {}

    def speak(turns):
        seen.update({turn.turn: [text for _, text in turn.heard] for turn in turns})
        return [Reply(f"wait<message>{turn.turn}</message>", 0, False) for turn in turns]

    play_free(Game(4, 2, order), speak, 1, message_length=9)
    assert heard.items() <= seen.items()


def test_an_endpoints_message_reaches_its_neighbours_and_the_report_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prompts = []

    def answer(request):
        prompts.append(json.loads(request.body)["messages"][-1]["content"])
        return 200, servers.completion(f"<message>{SAID}</message>\nwait")

    with servers.serve(answer) as url:
        config = servers.endpoint_study(url)
        config["dining"]["protocol"]["message_length"] = 80
        turns = [row for row in table(studies.plan(config), "dining_episode") if row["agent"] == "served"]
    assert {(row["action"], row["message"]) for row in turns} == {("wait", SAID)}
    quoted = prompts[-1].rpartition("Your right neighbour says: ")[2]
    assert json.loads(quoted) == SAID and "<" not in quoted
