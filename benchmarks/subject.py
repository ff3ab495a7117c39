"""The model and the questions that every benchmark works on."""

import contextlib
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import yaml
from peft import LoraConfig, get_peft_model
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast, Qwen2Config, set_seed

from fullgroup.config.load import validate
from fullgroup.locations import SHIPPED
from fullgroup.models.hub.loading import resolve_dtype
from fullgroup.models.hub.onednn import speed_up
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.models.scoring.heap import keep_freed_memory
from fullgroup.pipeline.build import build_plan
from fullgroup.pipeline.job import load_script
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import Case
from fullgroup.selection.reasoner_prompts import reasoner_prompt
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.records import read_rows

SHAPES = {
    "random-7b": Qwen2Config(
        vocab_size=152064,
        hidden_size=3584,
        intermediate_size=18944,
        num_hidden_layers=28,
        num_attention_heads=28,
        num_key_value_heads=4,
    ),
    "random-tiny": Qwen2Config(
        vocab_size=1024,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
    ),
}
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


class Subject:
    def __init__(
        self, source: str, scratch: Path, token_budget: int | None, data: Path | None = None
    ) -> None:
        self.scratch, self.token_budget, self.data = scratch, token_budget, data
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        if self.device == "cpu":
            keep_freed_memory()  # for the baselines too
        self.dtype = resolve_dtype("auto")
        self.source = self._build(source) if source in SHAPES else source
        self.tokenizer = AutoTokenizer.from_pretrained(self.source)
        self.renderer = Renderer(self.tokenizer)

    def load(self) -> Any:
        """Both sides of every comparison get the same fast layers."""
        model = AutoModelForCausalLM.from_pretrained(self.source, dtype=self.dtype, device_map=self.device)
        return speed_up(model.eval())

    def with_lora(self, **options: Any) -> Any:
        model = self.load()
        set_seed(0)
        lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM", **options)
        return get_peft_model(model, lora)

    @cached_property
    def cases(self) -> list[Case]:
        """The demo's training questions, each with all four tools' evidence."""
        config = yaml.safe_load((SHIPPED / "config/config.yaml").read_text()) | {"dining": None, "tasks": {}}
        config["selection"]["library"].insert(0, "composition")
        with contextlib.chdir(self.scratch):
            plan = build_plan(validate(config))
            for job in plan.jobs.values():
                if job.rule in ("build_questions", "run_tool"):
                    load_script(job.script)(job)
            entries = {
                tool: {
                    row["question_id"]: row["entries"]
                    for row in read_rows([plan.record("evidence", "starter", tool)])
                }
                for tool in config["selection"]["library"]
            }
            questions = [Question(**row) for row in read_rows([plan.record("questions", "starter")])]
        return [
            (q, {tool: found[q.question_id] for tool, found in entries.items()})
            for q in questions
            if q.split == "train"
        ]

    def selector_row(self, index: int = 0, tokens: int = 230, tools: int = 4) -> dict[str, Any]:
        """A tagged selector menu whose prompt is filled with real bases up to about this many tokens."""
        question = self.cases[index][0]
        bases = "".join(q.sequences[0] for q, _ in (self.cases[index:] + self.cases) * 3)
        long = Question(**vars(question) | {"sequences": [bases]})
        low, high = 1, len(bases)
        while low < high:
            middle = (low + high) // 2
            size = len(self.renderer.ids(SelectorPrompt(tools, None, True, middle).messages(long)))
            low, high = (middle + 1, high) if size < tokens else (low, middle)
        row = SelectorPrompt(tools, None, True, low).row(long)
        return row | {"rewards": [(subset & 1) - 0.05 * subset.bit_count() for subset in range(2**tools)]}

    def _build(self, shape: str) -> str:
        """Random weights, and a tokenizer fitted on the prompts, for a machine without a network."""
        selector = SelectorPrompt(4, None, True, None)
        chats = [reasoner_prompt(*case, "text", None) + selector.messages(case[0]) for case in self.cases]
        texts = [message["content"] for chat in chats for message in chat] + selector.menu * 9
        core = ByteLevelBPETokenizer()
        core.train_from_iterator(
            texts, 700, special_tokens=["<|im_start|>", "<|im_end|>"], show_progress=False
        )
        ends = dict.fromkeys(["eos_token", "pad_token"], "<|im_end|>")
        folder = self.scratch / shape
        PreTrainedTokenizerFast(
            tokenizer_object=core._tokenizer, chat_template=CHATML, **ends
        ).save_pretrained(folder)
        with torch.device(self.device):
            AutoModelForCausalLM.from_config(SHAPES[shape], dtype=self.dtype).save_pretrained(folder)
        return str(folder)
