import copy

import pytest
from datasets import Dataset
from tokenizers.processors import TemplateProcessing
from trl import apply_chat_template

import tiny
from fullgroup.errors import UserError
from fullgroup.models.prompts.rendering import Renderer

CHAT = [{"role": "user", "content": "which fork?"}]


@pytest.mark.parametrize("reply", ["left", "<answer>0,3</answer>", "", "é 漢"])
def test_prompt_and_reply_are_the_chat_templates_tokens(reply):
    tokenizer = tiny.tokenizer()
    prompt, (candidate,) = Renderer(tokenizer).menu(CHAT, [reply])
    whole = tokenizer.apply_chat_template([*CHAT, {"role": "assistant", "content": reply}])["input_ids"]
    assert prompt + candidate == whole[:-1]
    assert candidate[-1] == tokenizer.convert_tokens_to_ids("<|im_end|>")


def test_chats_share_their_menus_tokens_however_they_end(monkeypatch):
    renderer, menu, encoded = Renderer(tiny.tokenizer()), ["left", " right", "\nwait"], []
    chats = [[{"role": "user", "content": text}] for text in ("which fork?", "fork 3", "é")]
    renderer.tokenizer = copy.deepcopy(renderer.tokenizer)
    renderer.tokenizer.chat_template = "{{ messages[0].content }}<|im_end|>\n"
    encode = renderer._encode
    monkeypatch.setattr(renderer, "_encode", lambda texts: encoded.append(len(texts)) or encode(texts))
    first, *rest = (renderer.menu(chat, menu)[1] for chat in chats)
    assert rest == [first] * 2 and encoded.count(len(menu) + 1) == 1
    assert [renderer.tokenizer.decode(tokens[:-1]) for tokens in first] == menu


def test_a_token_that_would_merge_across_the_boundary_stays_apart():
    tokenizer = tiny.tokenizer()
    assert len(tokenizer("left")["input_ids"]) == 1
    prompt, (candidate,) = Renderer(tokenizer).menu("le", ["ft"], end=False)
    assert (tokenizer.decode(prompt), tokenizer.decode(candidate)) == ("le", "ft")


def test_the_end_of_a_turn_comes_from_the_template_not_from_eos():
    tokenizer = copy.deepcopy(tiny.tokenizer())
    tokenizer.eos_token = "<|pad|>"
    assert tokenizer.decode(Renderer(tokenizer).end_of_turn) == "<|im_end|>"


def marking(single, template=tiny.TEMPLATE):
    """A tokenizer that adds these tokens to a text. Its BOS is <|pad|>."""
    tokenizer = copy.deepcopy(tiny.tokenizer())
    marks = [("<|pad|>", 0), ("<|im_end|>", 2)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(single=single, special_tokens=marks)
    tokenizer.chat_template = template
    return tokenizer


@pytest.mark.parametrize("single", ["<|pad|> $A", "<|pad|> $A <|im_end|>"])
def test_a_prompt_has_one_bos_and_no_eos_and_a_reply_one_end(single):
    tokenizer = marking(single, "<|pad|>" + tiny.TEMPLATE)
    renderer = Renderer(tokenizer)
    rendered = tokenizer.apply_chat_template(CHAT, tokenize=False, add_generation_prompt=True)
    for prompt, shown in [(CHAT, rendered), (rendered, rendered), ("which", "<|pad|>which")]:
        ids, replies = renderer.menu(prompt, [" left", " wait<|im_end|>"])
        assert tokenizer.decode(ids) == shown
        assert tokenizer.batch_decode(replies) == [" left<|im_end|>", " wait<|im_end|>"]


def test_a_chat_that_was_rendered_beforehand_ends_as_a_chat_and_a_text_with_eos():
    tokenizer = copy.deepcopy(tiny.tokenizer())
    tokenizer.eos_token = "<|pad|>"
    renderer = Renderer(tokenizer)
    assert renderer.menu(renderer.text(CHAT), ["left"]) == renderer.menu(CHAT, ["left"])
    assert renderer.menu("which", [""])[1] == [[tokenizer.eos_token_id]]


def test_without_eos_the_models_stands_in_or_there_is_a_warning():
    tokenizer = marking("$A", None)
    tokenizer.eos_token = None
    (left,) = tokenizer(" left")["input_ids"]
    assert Renderer(tokenizer, model_eos=7).menu("which", [" left"])[1] == [[left, 7]]
    with pytest.warns(UserWarning, match="no eos_token"):
        assert Renderer(tokenizer).menu("which", [" left"])[1] == [[left]]


CALLING = (
    "{{ greeting | default('') }}{{ tools | tojson if tools }}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{{ m.tool_calls | tojson if 'tool_calls' in m }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def said(content="", **more):
    return [{"role": "assistant", "content": content, **more}]


def calling(name, **arguments):
    return said(tool_calls=[{"type": "function", "function": {"name": name, "arguments": arguments}}])


def schema(name, argument):
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


CONVERSATIONS = [
    {"prompt": CHAT, "candidates": [said("left")], "chat_template_kwargs": {"greeting": "hi"}},
    {
        "prompt": CHAT,
        "candidates": [calling("take", side="left"), said("no")],
        "tools": [schema("take", "side")],
    },
    {
        "prompt": [*CHAT, *calling("look", seat=3), {"role": "tool", "content": "free"}],
        "candidates": [calling("wait"), said("left")],
        "tools": [schema("look", "seat")],
        "chat_template_kwargs": {"unread": True},
    },
]


@pytest.mark.parametrize("options", [None, {}, {"on_mixed_types": "use_json"}], ids=str)
def test_stored_conversations_give_what_trl_makes_of_the_originals(options):
    tokenizer = marking("$A", CALLING)
    stored = (
        CONVERSATIONS
        if options is None
        else Dataset.from_dict(
            {key: [row.get(key) for row in CONVERSATIONS] for key in CONVERSATIONS[2]}, **options
        )
    )
    for row, original in zip(stored, CONVERSATIONS, strict=True):
        prompt, replies = Renderer(tokenizer).row_menu(row)
        for reply, completion in zip(replies, original["candidates"], strict=True):
            trl = apply_chat_template(original | {"completion": completion}, tokenizer, original.get("tools"))
            assert tokenizer.batch_decode([prompt, reply]) == [trl["prompt"], trl["completion"].rstrip()]


@pytest.mark.parametrize("candidate", [" left", said(" left"), said(" left")[0]])
def test_candidates_continue_a_prefill(candidate):
    tokenizer, row = tiny.tokenizer(), {"prompt": [*CHAT, *said("The answer is")]}
    prompt, (reply,) = Renderer(tokenizer).row_menu(row | {"candidates": [candidate]})
    assert tokenizer.decode(prompt) == apply_chat_template(row, tokenizer)["prompt"]
    assert tokenizer.decode(reply) == " left<|im_end|>"


def test_a_rows_template_arguments_win_over_the_shared_ones():
    renderer = Renderer(marking("$A", CALLING), options={"greeting": "all"})
    texts = [renderer.tokenizer.decode(renderer.row_menu(row)[0]) for row in CONVERSATIONS[:2]]
    assert texts[0].startswith("hi<") and texts[1].startswith("all[")


def test_what_a_template_leaves_out_is_reported():
    renderer = Renderer(tiny.tokenizer())
    with pytest.warns(UserWarning, match="does not see the row's tools"):
        renderer.row_menu(CONVERSATIONS[1] | {"candidates": ["left"]})
    with pytest.raises(UserError, match="they differ between rows"):
        renderer.row_menu(CONVERSATIONS[1] | {"candidates": ["left"], "tools": [{"name": "other"}]})
    with pytest.raises(UserError, match="leaves out the prompt's tool calls"):
        renderer.row_menu(CONVERSATIONS[2] | {"candidates": ["left"], "tools": None})
    with pytest.raises(UserError, match="cannot write the candidate"):
        renderer.row_menu(CONVERSATIONS[1])


def test_a_template_that_refuses_empty_messages_takes_tool_calls():
    strict = "{% for m in messages if not (m.content or m.tool_calls) %}{{ raise_exception('') }}{% endfor %}"
    menus = [Renderer(marking("$A", start + CALLING)).row_menu(CONVERSATIONS[2]) for start in ("", strict)]
    assert menus[0] == menus[1]


def test_a_template_that_reads_only_typed_parts_gets_them():
    parts = tiny.TEMPLATE.replace(
        "{{ message.content }}", "{% for p in message.content %}{{ p.text }}{% endfor %}"
    )
    assert Renderer(marking("$A", parts)).menu(CHAT, ["a"]) == Renderer(tiny.tokenizer()).menu(CHAT, ["a"])
