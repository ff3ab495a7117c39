import io
import json

import pandas as pd
import pytest
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st

from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import read_messages, read_template_arguments, read_tools


def call(name, **arguments):
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def stored_forms(rows):
    """The rows as `datasets` and pandas give them back, from struct columns and from JSON columns."""
    for options in ({}, {"on_mixed_types": "use_json"}):
        dataset, file = Dataset.from_list(rows, **options), io.BytesIO()
        dataset.to_parquet(file)
        yield list(dataset)
        yield pd.read_parquet(file).to_dict("records")


arguments = st.fixed_dictionaries(
    {"city": st.text("ab{ ")},
    optional={"days": st.integers(0, 9), "tags": st.lists(st.just("x"), min_size=1), "hot": st.booleans()},
)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(arguments, min_size=2, max_size=3))
def test_storage_changes_no_conversation(given_arguments):
    rows = [
        {
            "prompt": [
                {"role": "user", "content": "weather?", "name": "ann"},
                {"role": "assistant", "content": "", "thinking": "hm", "tool_calls": [call("f", **values)]},
                {"role": "tool", "content": "22", "tool_call_id": "1"},
            ],
            "tools": [tool("f", **{name: {"type": "string", "minLength": 1} for name in values})],
        }
        for values in given_arguments
    ]
    for form in stored_forms(rows):
        read = [{"prompt": read_messages(row["prompt"]), "tools": read_tools(row["tools"])} for row in form]
        assert json.dumps(read, sort_keys=True) == json.dumps(rows, sort_keys=True)


@pytest.mark.parametrize(
    ("given_message", "expected"),
    [
        ({"content": [{"type": "text", "text": "a", "image": None}, {"text": "b"}]}, {"content": "ab"}),
        ({"tool_calls": [{"name": "f", "arguments": '{"x": null}'}]}, {"tool_calls": [call("f", x=None)]}),
        ({"tool_calls": json.dumps([call("f")])}, {"tool_calls": [call("f")]}),
        ({"content": "a", "tool_calls": []}, {"content": "a"}),
        ({"role": "tool", "content": {"é": 1}}, {"role": "tool", "content": '{"é": 1}'}),
        ({"role": None, "from": "human", "value": "a"}, {"role": "user", "content": "a"}),
    ],
)
def test_each_way_to_write_a_message(given_message, expected):
    usual = {"role": "assistant"}
    assert read_messages([usual | given_message]) == [usual | {"content": ""} | expected]


def test_a_null_default_is_padding_unless_the_schema_allows_null():
    optional = {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}
    given_tool = tool("f", x=optional, y={"type": "string", "default": None})
    assert read_tools([given_tool]) == [tool("f", x=optional, y={"type": "string"})]


def test_tools_and_template_arguments_may_be_json_or_absent():
    tools = [tool("f", x={"default": None})]
    assert read_tools(json.dumps(tools)) == tools
    assert [read_tools(cell) for cell in (None, [], "", "[]", "null", float("nan"), pd.NA)] == [None] * 7
    assert read_template_arguments('{"a": 1}') == read_template_arguments({"a": 1, "b": None}) == {"a": 1}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "user", "content": None}, "message 2 has no content and no tool call"),
        ({"role": "assistant", "tool_calls": []}, "message 2 has no content and no tool call"),
        ({"content": "a"}, "message 2 has no role"),
        ("hello", "message 2 must be a dict"),
        ({"role": "user", "content": 3}, "must be text"),
        ({"role": "user", "content": [{"type": "image"}]}, "not text"),
        ({"role": "assistant", "tool_calls": [{"name": "f", "arguments": "{x"}]}, "not valid JSON"),
        ({"role": "assistant", "tool_calls": [{"function": {}}]}, "names no function"),
    ],
)
def test_bad_messages_are_named(message, cause):
    with pytest.raises(UserError, match=cause):
        read_messages([{"role": "user", "content": "a"}, message])
