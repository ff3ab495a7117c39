import json
import threading
from collections import Counter

import pytest

import studies
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.engines.completions import is_same_model
from fullgroup.models.engines.keys import require_keys
from fullgroup.store.interrupts import SaveClock, Stopped
from fullgroup.store.records import read_provenance, read_rows
from model_jobs import engine_of, model_job
from servers import completion, endpoint_study, no_backoff, serve

KEY = "sk-made-up-for-this-test"
REQUESTS = [Request(f"prompt {number}", 5) for number in range(12)]


@pytest.fixture(autouse=True)
def quick_backoff(monkeypatch):
    no_backoff(monkeypatch)
    monkeypatch.setenv("TEST_KEY", KEY)


def ask(folder, url, requests=REQUESTS, **settings):
    model = {"source": "closed", "endpoint": {"base_url": url, "api_key_env": "TEST_KEY"} | settings}
    with engine_of(model_job(folder, model)) as engine:
        return engine.generate(requests)


def prompt(request):
    return json.loads(request.body)["messages"][-1]["content"]


def echo(request):
    return 200, completion(prompt(request))


def test_every_kind_of_fault_is_tried_again_and_none_is_an_answer(tmp_path, caplog):
    faults = [
        (429, {"error": f"slow down, {KEY}"}, {"Retry-After": "0.01"}),
        (503, b"<html>down</html>", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        None,
        (200, b"<html>a proxy's page</html>"),
        (200, {"choices": []}),
        (200, {"error": "overloaded"}),
        (200, completion("half a rep", "abort")),
        (200, completion(None, None)),
    ]
    tries = Counter()

    def faulty(request):
        tries[prompt(request)] += 1
        return faults[tries[prompt(request)] - 1] if tries[prompt(request)] <= len(faults) else echo(request)

    with serve(faulty) as url:
        assert ask(tmp_path, url, REQUESTS[:3]) == [Reply(r.prompt, 7, False) for r in REQUESTS[:3]]
    assert "slow down, [key]" in caplog.text
    assert KEY not in caplog.text


def test_a_silent_server_times_out(tmp_path):
    over = threading.Event()
    with serve(lambda _: over.wait() and None) as url:
        with pytest.raises(UserError, match="no answer in 2 tries .no reply within 0.05 s"):
            ask(tmp_path, url, timeout=0.05, retries=1)
        over.set()


def test_the_servers_own_wait_is_honoured(tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    replies = iter([(429, {}, {"Retry-After": "0.3"}), (200, completion("a"))])
    with serve(lambda _: next(replies)) as url:
        ask(tmp_path, url, REQUESTS[:1])
    assert max(waits) == pytest.approx(0.3, abs=0.01)


def test_an_outage_fails_and_what_was_paid_for_is_kept(tmp_path):
    answered, budget = [], [5]

    def failing(request):
        if len(answered) >= budget[0]:
            return 500, {}
        answered.append(prompt(request))
        return echo(request)

    with serve(failing) as url:
        with pytest.raises(UserError, match="gave no answer in 3 tries .HTTP 500"):
            ask(tmp_path, url, retries=2, concurrency=3)
        budget[0] = 100
        assert [reply.text for reply in ask(tmp_path, url)] == [request.prompt for request in REQUESTS]
    assert sorted(answered) == sorted(request.prompt for request in REQUESTS)


def test_a_term_during_an_outage_saves_what_was_paid_for(tmp_path, monkeypatch):
    over, asked = threading.Event(), []

    def stalling(request):
        asked.append(prompt(request))
        if len(asked) == 3:
            monkeypatch.setattr(SaveClock, "_stopping", True)
            over.wait()
        return echo(request)

    with serve(stalling) as url:
        with pytest.raises(Stopped):
            ask(tmp_path, url, concurrency=1)
        monkeypatch.setattr(SaveClock, "_stopping", False)
        over.set()
        ask(tmp_path, url)
    assert [text for text, count in Counter(asked).items() if count > 1] == ["prompt 2"]


def test_requests_in_flight_reach_the_bound_and_never_pass_it(tmp_path):
    together, flying, seen = threading.Barrier(3, timeout=60), set(), []

    def counting(request):
        flying.add(prompt(request))
        together.wait()
        seen.append(len(flying))
        together.wait()
        flying.remove(prompt(request))
        return echo(request)

    with serve(counting) as url:
        ask(tmp_path, url, concurrency=3)
    assert max(seen) == 3


@pytest.mark.parametrize(("status", "message"), [(401, "check the key in TEST_KEY"), (404, "HTTP 404")])
def test_a_refusal_is_not_tried_again_and_hides_the_key(tmp_path, status, message):
    calls = []
    refusing = serve(lambda request: calls.append(request) or (status, {"error": f"bad key {KEY}"}))
    with refusing as url, pytest.raises(UserError, match=message) as caught:
        ask(tmp_path, url, concurrency=1)
    assert [call.headers["Authorization"] for call in calls] == [f"Bearer {KEY}"]
    assert KEY not in str(caught.value)


def test_a_request_holds_what_was_asked_and_nobody_elses_key(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    calls, tools = [], [{"type": "function", "function": {"name": "wait"}}]
    reply = completion(None, "length", tool_calls=[{"function": {"name": "wait", "arguments": "{}"}}])
    with serve(lambda r: calls.append(r) or (200, reply)) as url:
        settings = {"api_key_env": None, "parameters": {"temperature": None, "reasoning_effort": "low"}}
        replies = ask(tmp_path, url, [Request("a", 5, 0.7, 2**40 + 3, tools)], **settings)
    assert replies == [Reply("", 7, True, ({"name": "wait", "arguments": "{}"},))]
    assert KEY not in str(calls[0].headers)
    assert json.loads(calls[0].body) == {
        "model": "closed",
        "messages": [{"role": "user", "content": "a"}],
        "max_completion_tokens": 5,
        "seed": 3,
        "tools": tools,
        "reasoning_effort": "low",
    }


def test_a_missing_key_is_named(tmp_path):
    with serve(echo) as url, pytest.raises(UserError, match="variable NO_SUCH_KEY is not set"):
        ask(tmp_path, url, api_key_env="NO_SUCH_KEY")


def test_keys_are_checked_with_no_server():
    def models(variable):
        return validate(endpoint_study("http://127.0.0.1", api_key_env=variable)).models.values()

    require_keys(models("TEST_KEY"))
    with pytest.raises(UserError, match="variable NO_SUCH_KEY is not set"):
        require_keys(models("NO_SUCH_KEY"))


ENDINGS = [
    (None, (200, completion(None, "stop"))),
    (None, (200, completion("left", "some_new_word"))),
    ("filtered", (200, completion(None, "content_filter"))),
    ("filtered", (200, completion("le", "SAFETY"))),
    ("filtered", (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})),
    ("filtered", (200, completion(None, "stop", refusal="I cannot help with that."))),
    ("filtered", (200, completion("", "OTHER"))),
    ("filtered", (400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}})),
    ("malformed_call", (200, completion(None, "MALFORMED_FUNCTION_CALL"))),
    ("malformed_call", (200, completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"))),
    ("malformed_call", (200, completion(None, "tool_calls"))),
    ("malformed_call", (200, completion(None, "tool_calls", tool_calls=[{"function": {}}]))),
    ("malformed_call", (200, completion(None, "stop", reasoning_content="It is 7."))),
    ("filtered", (200, completion([{"type": "refusal", "refusal": "No."}]))),
    ("cut_off", (200, completion(None, "length", reasoning_content="First I"))),
    ("cut_off", (200, completion("<think>First I", "length"))),
    ("cut_off", (200, completion([{"type": "thinking", "thinking": "First I"}], "length"))),
    ("cut_off", (200, completion("") | {"usage": {"completion_tokens": 5}})),
    (None, (200, completion("Let me see", "length"))),
    (None, (200, completion(None, "tool_calls", tool_calls=[{"function": {"name": "wait"}}]))),
]


def test_a_failure_is_no_silence_and_is_asked_again(tmp_path):
    calls, requests = [], [Request(str(number), 5) for number in range(len(ENDINGS))]
    with serve(lambda request: calls.append(request) or ENDINGS[int(prompt(request))][1]) as url:
        for _ in range(2):
            assert [reply.failure for reply in ask(tmp_path, url, requests)] == [e[0] for e in ENDINGS]
    assert len(calls) == len(ENDINGS) + sum(bool(failure) for failure, _ in ENDINGS)


def test_content_may_be_a_list_of_parts(tmp_path):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Three and four."}]}
    parts = [thought, {"type": "text", "text": "It is "}, {"type": "text", "text": "7"}]
    with serve(lambda _: (200, completion(parts))) as url:
        assert ask(tmp_path, url, REQUESTS[:1], retries=0) == [Reply("It is 7", 7, False)]


@pytest.mark.parametrize("is_theirs", [False, True])
def test_the_environments_headers_go_only_to_their_own_server(tmp_path, monkeypatch, is_theirs):
    for name in ("ORG_ID", "PROJECT_ID", "API_KEY", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: ambient\nAuthorization: ambient\nAccept: ambient")
    calls = []
    with serve(lambda request: calls.append(request) or echo(request)) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1" if is_theirs else "")
        ask(tmp_path, url, REQUESTS[:1])
    headers = calls[0].headers
    if is_theirs:
        assert headers["X-Gateway"] == headers["OpenAI-Organization"] == "ambient"
    else:
        assert "ambient" not in str(headers) and headers["Authorization"] == f"Bearer {KEY}"


def test_a_redirect_is_followed_only_within_the_server(tmp_path):
    def moving(request):
        targets = {"/old/chat/completions": "/chat/completions", "/away/chat/completions": other}
        return (307, b"", {"Location": targets[request.path]}) if request.path in targets else echo(request)

    calls = []
    with serve(lambda request: calls.append(request) or echo(request)) as other, serve(moving) as url:
        assert ask(tmp_path, f"{url}/old", REQUESTS[:1])[0].text == "prompt 0"
        with pytest.raises(UserError, match=f"redirects to another server, '{other}'"):
            ask(tmp_path, f"{url}/away", REQUESTS[:1])
    assert not calls


@pytest.mark.parametrize(
    ("asked", "answered", "same"),
    [
        ("gpt-5.2", "gpt-5.2-2025-12-11", True),
        ("claude-opus-4-5", "claude-opus-4-5-20251101", True),
        ("models/gemini-3.6-flash", "gemini-3.6-flash", True),
        ("llama3", "llama3:latest", True),
        ("grok-4", "grok-4.3", False),
        ("gpt-5", "gpt-5-mini", False),
        ("claude-opus-4", "claude-opus-4-5", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
    ],
)
def test_a_snapshot_is_no_redirect(asked, answered, same):
    assert is_same_model(asked, answered) is same


def test_a_redirect_is_kept_with_each_reply_and_told_once(tmp_path, caplog):
    with serve(lambda _: (200, completion("a") | {"model": "successor"})) as url:
        assert {reply.answered_by for reply in ask(tmp_path, url)} == {"successor"}
    assert caplog.text.count("asked for closed, and successor answered") == 1


@pytest.mark.parametrize("wrong", [{"api_key_env": KEY}, {"base_url": f"http://me:{KEY}@127.0.0.1/v1"}])
def test_a_key_in_the_config_is_refused_unquoted(wrong):
    with pytest.raises(UserError, match="models.served.endpoint") as caught:
        validate(endpoint_study("http://127.0.0.1", **wrong))
    assert KEY not in str(caught.value)


@pytest.mark.slow
def test_an_outage_is_no_silent_philosopher_and_no_file_holds_the_key(tmp_path):
    calls, record = [], "results/served/records/episodes/untrained/served/free.parquet"

    def answer(request):
        calls.append(request)
        return (500, {"error": request.headers["Authorization"]}) if len(calls) in (4, 5) else left

    left = 200, completion("left")
    with serve(answer) as url:
        config = endpoint_study(url, api_key_env="TEST_KEY", retries=1, concurrency=1)
        failed = studies.snakemake(tmp_path, config, record, "--printshellcmds", check=False)
        assert failed.returncode and "gave no answer" in failed.stdout
        assert not (tmp_path / record).exists()
        logs = "".join(log.read_text() for log in tmp_path.rglob("*.log"))
        done = studies.snakemake(tmp_path, config, record, "--printshellcmds")
    rows = read_rows([tmp_path / record])
    assert [(row["deadlock"], row["parse_failures"]) for row in rows] == [(True, 0)] * 3
    assert len(calls) == 1 + 9 + 2  # the check before the queue, the turns, and the outage
    assert KEY not in failed.stdout + done.stdout + logs + str(read_provenance(tmp_path / record))
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
