"""Run by vLLM's own Python, which has mistral-common: two layouts that AutoTokenizer misreads."""

import json
import shutil
import sys
from pathlib import Path

import mistral_common
import sentencepiece
from transformers import AutoTokenizer, LlamaConfig, MistralConfig
from transformers.integrations.mistral.tokenizer import MistralConverter

from fullgroup.config.models import Model
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.checks import ModelUse, check_model
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_tokenizer
from fullgroup.models.hub.pretrained import find_tokenizer

TEXT = "Which splice site is ACGTTGCA?\n  Answer: B 42"
TEMPLATE = "{% for m in messages %}OPEN{{ m.content }}CLOSE{% endfor %}"
OWN_CLASS = """
from transformers import PreTrainedTokenizerFast

class Own(PreTrainedTokenizerFast):
    vocab_files_names = {"vocab_file": "tokenizer.model"}

    def __init__(self, vocab_file, **options):
        super().__init__(vocab_file=vocab_file, **options)
"""


def checked(folder):
    model = Model(source=str(folder), trust_remote_code=True)
    handle = ModelHandle(model, folder, "")
    check_model(handle, ModelUse(model=model, chats=[Request([{"role": "user", "content": "a"}], 1)]))
    tokenizer, librarys = (
        load_tokenizer(handle),
        find_tokenizer(None, folder, {"trust_remote_code": True}, ""),
    )
    assert (librarys.get_vocab(), librarys.chat_template) == (tokenizer.get_vocab(), tokenizer.chat_template)
    return tokenizer


def mistral(folder):
    """Both formats side by side, as Mistral's repositories have them."""
    MistralConfig(vocab_size=131072).save_pretrained(folder)
    tekken = shutil.copy(
        Path(mistral_common.__file__).parent / "data/tekken_240911.json", folder / "tekken.json"
    )
    MistralConverter(str(tekken)).converted().save(str(folder / "tokenizer.json"))
    template = TEMPLATE.replace("OPEN", "[INST]").replace("CLOSE", "</s>")
    settings = {"tokenizer_class": "LlamaTokenizerFast", "eos_token": "</s>", "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    native = AutoTokenizer.from_pretrained(folder)
    assert not getattr(native, "chat_template", None)
    assert checked(folder).encode(TEXT, add_special_tokens=False) == native.encode(
        TEXT, add_special_tokens=False
    )


def internlm(folder):
    """A class of the repository's own, over SentencePiece, whose chat tokens rename unused pieces."""
    LlamaConfig(vocab_size=320).save_pretrained(folder)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*TEXT.split("\n"), "the answer is left 2"] * 9),
        model_prefix=str(folder / "tokenizer"),
        model_type="bpe",
        vocab_size=320,
        byte_fallback=True,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        normalization_rule_name="identity",
        user_defined_symbols=["[UNUSED_1]", "[UNUSED_2]"],
    )
    (folder / "own.py").write_text(OWN_CLASS)
    names = {0: "<unk>", 1: "<s>", 2: "</s>", 3: "<|im_start|>", 4: "<|im_end|>"}
    settings = {
        "auto_map": {"AutoTokenizer": [None, "own.Own"]},
        "added_tokens_decoder": {
            number: {"content": name, "special": True} for number, name in names.items()
        },
        "eos_token": "</s>",
        "chat_template": TEMPLATE.replace("OPEN", names[3]).replace("CLOSE", names[4]),
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    assert (
        AutoTokenizer.from_pretrained(folder, trust_remote_code=True).convert_tokens_to_ids(names[4]) >= 320
    )
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model")).encode(TEXT)
    assert checked(folder).encode(names[3] + TEXT + names[4], add_special_tokens=False) == [3, *pieces, 4]


if __name__ == "__main__":
    for layout in (internlm, mistral):
        layout(Path(sys.argv[1], layout.__name__))
