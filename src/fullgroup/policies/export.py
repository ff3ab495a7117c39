"""Writes a trained policy as a folder that `vllm serve` takes: a merged model, or an adapter."""

import json
import shlex
import shutil
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from peft.tuners.tuners_utils import BaseTunerLayer
from safetensors import safe_open

from fullgroup.config.policies import PHILOSOPHERS_POLICY, load_policy
from fullgroup.errors import UserError
from fullgroup.models.hub.adapters import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from fullgroup.models.hub.pretrained import find_tokenizer, load_pretrained, renderer_for
from fullgroup.models.prompts.templates import TEMPLATE_FILE
from fullgroup.models.scoring.rounding import ENOUGH, kept_by_vllm, kept_in_weights
from fullgroup.policies.familiarity import FAMILIARITY_FILE
from fullgroup.policies.model_card import model_card, serve_command, template_frame
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile, PromptFormat
from fullgroup.store.atomic import atomic

_BASE_KEEPING_INITS = (True, False, "gaussian", "eva", "orthogonal")
"""The others, such as PiSSA and OLoRA, change the base's weights or are not known to leave them."""


def export(
    source: Path,
    folder: Path,
    merge: bool,
    dtype: str = "float32",
    base: str | None = None,
    for_ranking: bool = False,
) -> str:
    """Returns the command that serves it."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not empty; remove it, or name a new folder")
    if not (source / POLICY_FILE).is_file():
        raise UserError(
            f"{source} has no {POLICY_FILE}, which says how it was asked; give a folder under "
            "results/<study>/adapters, or the output_dir of FGPOTrainer"
        )
    saved = PolicyFile.read(source / POLICY_FILE)
    policy = load_policy(saved.policy)
    generates = policy.stays_on_menu if saved.generates is None else saved.generates
    if not (policy.export or generates or for_ranking):
        raise UserError(_never_taught(source, saved))
    return (policy.export or export_for_vllm)(source, saved, folder, merge, dtype, base)


def _never_taught(source: Path, saved: PolicyFile) -> str:
    fact = "was never" if saved.generates is False else "does not say that it was"
    settings = "`policy: constrained` and its default `stay_on_menu`, or with `objective: sft`"
    if saved.policy == PHILOSOPHERS_POLICY:
        settings = "`objective: natural`, `renormalise: false` or `mode: free`"
    return (
        f"{source} {fact} taught to generate its choice, so a server's replies may be anything. Use it as it "
        f"is through fullgroup.Policy or `fullgroup rank`, or train it with {settings}. "
        "To export it for those two alone, add --for-ranking"
    )


def export_for_vllm(
    source: Path, saved: PolicyFile, folder: Path, merge: bool, dtype: str, base: str | None
) -> str:
    # In float32, since a sum in half precision would lose a small update.
    model = load_pretrained(source, {"dtype": torch.float32 if merge else "auto"}, base=base).eval()
    config: Any = model.active_peft_config if isinstance(model, PeftModel) else None
    tokenizer = find_tokenizer(model, source, {}, "tokenizer")
    ends = model.generation_config.eos_token_id
    stops = [renderer_for(model, tokenizer, False, None).end_of_turn, tokenizer.eos_token_id]
    stops = [s for s in dict.fromkeys(stops + (ends if isinstance(ends, list) else [ends])) if s is not None]
    if tokenizer.chat_template:
        template = tokenizer.get_chat_template(tools=saved.prompt_format.tools)
        tokenizer.chat_template = template_defaults(saved.prompt_format) + template
    if not merge and dtype == "float32":
        dtype = "bfloat16"  # vLLM's LoRA kernels take nothing wider
    with atomic(folder.absolute()) as temporary:
        if merge:
            whole = model if config is None else _merged(model, dtype)
            whole.to(getattr(torch, dtype)).save_pretrained(temporary)
        else:
            _require_servable(source, config)
            _require_kept(kept_by_vllm(model, getattr(torch, dtype)), f"vLLM's LoRA layers in {dtype}")
            config.save_pretrained(str(temporary))
            shutil.copyfile(source / ADAPTER_WEIGHTS, temporary / ADAPTER_WEIGHTS)
        tokenizer.save_pretrained(temporary)
        saved.write(temporary)
        for name in (TEMPLATE_FILE, FAMILIARITY_FILE):
            if (source / name).is_file():
                shutil.copyfile(source / name, temporary / name)
        # The base model's own defaults, such as a repetition penalty, would change the choice.
        decoding: dict[str, Any] = {"do_sample": False, "temperature": 0.0, "eos_token_id": stops}
        if saved.policy == PHILOSOPHERS_POLICY:  # it was tested on its draws, which break symmetry
            decoding |= {"do_sample": True, "temperature": saved.temperature, "top_k": 0}
        (temporary / "generation_config.json").write_text(json.dumps(decoding, indent=2))
        command = serve_command(folder, dtype, None if merge else config)
        card = model_card(folder, saved, config, merge, command)
        (temporary / "README.md").write_text(card, encoding="utf-8")
    return shlex.join(command)


def template_defaults(prompt_format: PromptFormat) -> str:
    """Goes before a chat template, so that a request with only a user's message is asked as in training.

    Jinja reads Python's `repr` of JSON values as literals, so a user's text stays text.
    """
    parts = [
        f"{{%- if {name} is not defined %}}{{%- set {name} = {value!r} %}}{{%- endif %}}"
        for name, value in prompt_format.chat_template_kwargs.items()
        if name.isidentifier()
    ]
    if prompt_format.tools:
        parts.append(f"{{%- if not tools %}}{{%- set tools = {prompt_format.tools!r} %}}{{%- endif %}}")
    if frame := template_frame(prompt_format):
        start, before, after = frame
        parts.append(
            "{%- if worded is not defined and messages | length == 1 %}"
            f"{{%- set messages = {start!r} + [{{'role': 'user', 'content': {before!r} ~ "
            f"(messages[0]['content'] if messages[0]['content'] is string else "
            f"messages[0]['content'] | map(attribute='text') | join) ~ {after!r}}}] %}}{{%- endif %}}"
        )
    elif prompt_format.system and not prompt_format.template:
        parts.append(
            "{%- if messages[0]['role'] not in ('system', 'developer') %}"
            f"{{%- set messages = [{prompt_format.system!r}] + messages | list %}}{{%- endif %}}"
        )
    # A block's line end is dropped, and a template's own first one must not be taken for it.
    return "".join(part + "\n" for part in parts)


@torch.no_grad()
def _merged(model: Any, dtype: str) -> Any:
    config, probe = model.active_peft_config, torch.arange(1, 9)[None]
    refusal = UserError(
        f"this {config.peft_type.value} adapter cannot be merged into its base; use fullgroup.Policy"
    )
    if config.is_prompt_learning:
        raise refusal
    before = model(input_ids=probe).logits
    was_tied, sample = _untie(model), _first_rows(model)
    try:
        merged = model.merge_and_unload()
    except (AttributeError, NotImplementedError, ValueError) as error:
        raise refusal from error
    if not torch.allclose(merged(input_ids=probe).logits, before, atol=1e-2):
        raise refusal
    changes = ((old, layer.weight[: len(old)]) for layer, old in sample.items())
    _require_kept(kept_in_weights(changes, getattr(torch, dtype)), f"weights in {dtype}")
    embedding, head = merged.get_input_embeddings(), merged.get_output_embeddings()
    if is_tied := was_tied and torch.equal(head.weight, embedding.weight):
        head.weight = embedding.weight
    for own in (merged.config, merged.config.get_text_config()):
        own.tie_word_embeddings = is_tied
    return merged


def _untie(model: Any) -> bool:
    """A merge into a weight that the embedding and the output layer share would change both."""
    shared = {id(weight) for weight in model.get_input_embeddings().parameters()}
    layers = [
        layer
        for layer in model.get_output_embeddings().modules()
        if id(dict(layer.named_parameters(recurse=False)).get("weight")) in shared
    ]
    for layer in layers:
        layer.weight = torch.nn.Parameter(layer.weight.clone())
    return bool(layers)


def _first_rows(model: Any) -> dict[Any, torch.Tensor]:
    """Of each weight that a merge will change: enough to measure its rounding."""
    layers = (layer.get_base_layer() for layer in model.modules() if isinstance(layer, BaseTunerLayer))
    return {layer: layer.weight[:64].clone() for layer in layers if hasattr(layer, "weight")}


def _require_kept(share: float, by: str) -> None:
    if share < ENOUGH:
        raise UserError(
            f"{by} would keep only {share:.0%} of what this adapter learnt, and round the rest away; "
            "use --format merged --dtype float32"
        )


def _require_servable(source: Path, config: Any) -> None:
    """vLLM runs plain LoRA, and refuses or ignores anything else in an adapter's file."""
    if config is None:
        raise UserError(f"{source} has no {ADAPTER_CONFIG}: it is a whole model, so use --format merged")
    saved = safe_open(source / ADAPTER_WEIGHTS, "pt").keys()
    others = [key for key in saved if not key.endswith((".lora_A.weight", ".lora_B.weight"))]
    if others:
        cause = f"it holds {others[0]}"
    elif config.rank_pattern or config.alpha_pattern or config.alora_invocation_tokens:
        cause = "its layers differ in rank or scale, or it is aLoRA"
    elif config.init_lora_weights not in _BASE_KEEPING_INITS or config.layer_replication:
        change = "layer_replication" if config.layer_replication else config.init_lora_weights
        cause = f"vLLM would not repeat what {change} does to the base model"
    else:
        return
    raise UserError(f"vLLM cannot serve {source} as an adapter, since {cause}; use --format merged")
