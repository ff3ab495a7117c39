"""The README of an exported policy."""

import json
import shlex
from pathlib import Path
from typing import Any, cast

import yaml

from fullgroup.config.policies import load_policy
from fullgroup.models.hub.adapters import vllm_rank
from fullgroup.models.prompts.templates import TEMPLATE_FILE
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile, PromptFormat

SERVED_NAME = "policy"
_SHOWN_CANDIDATES = 200


def serve_command(folder: Path, dtype: str, adapter: Any = None) -> list[str]:
    """`adapter` is PEFT's config, unless the model was merged. Left to itself, vLLM takes float32 down."""
    place = str(folder) if folder.is_absolute() else f"./{folder}"
    if adapter is None:
        return ["vllm", "serve", place, "--served-model-name", SERVED_NAME, "--dtype", dtype]
    return [
        *("vllm", "serve", adapter.base_model_name_or_path),
        *(("--revision", adapter.revision) if adapter.revision else ()),
        *("--enable-lora", "--max-lora-rank", str(vllm_rank(adapter.r))),
        *("--lora-modules", json.dumps({"name": SERVED_NAME, "path": place})),
        *("--tokenizer", place, "--generation-config", place, "--dtype", dtype),
    ]


def template_frame(prompt_format: PromptFormat) -> tuple[list[Any], str, str] | None:
    """The messages before a prompt and the texts around it, where an own template adds no more than those."""
    if not (
        prompt_format.template
        and prompt_format.chat
        and (prompt_format.candidates or "candidates" not in prompt_format.template)
    ):
        return None
    frames: list[Any] = []
    for probe in ("\x00Aa", "Is  <this> one, of many more words?\nOr 2? " * 200 + "Say."):
        *start, last = cast(list[Any], prompt_format.prompt(probe))
        frames.append((start, *last["content"].partition(probe)))
    (start, before, found, after), other = frames
    is_fixed = found and (start, before, after) == (other[0], other[1], other[3])
    return (start, before, after) if is_fixed else None


def model_card(folder: Path, saved: PolicyFile, adapter: Any, merged: bool, command: list[str]) -> str:
    prompt_format, base = saved.prompt_format, adapter and adapter.base_model_name_or_path
    about = {"library_name": "transformers" if merged else "peft", "pipeline_tag": "text-generation"}
    about |= {"base_model": base} if base and not Path(base).is_absolute() else {}
    menu = prompt_format.candidates or []
    route, asked = "chat/completions", dict[str, Any](messages=[{"role": "user", "content": "..."}])
    if not prompt_format.chat:
        route, asked = "completions", {"prompt": "...", "max_tokens": 64}
    trained = {"base_model": base, "revision": adapter and adapter.revision, "system": prompt_format.system}
    trained |= {"temperature": saved.temperature, "candidates": menu[:_SHOWN_CANDIDATES] or None}
    more = f" Of {len(menu):,} candidates, the first are shown." if len(menu) > _SHOWN_CANDIDATES else ""
    description, worded = load_policy(saved.policy).description, ""
    if prompt_format.template:
        by_server = "which the chat template applies to a request of one message"
        by_client = "which the server cannot apply: render it yourself, and send the result"
        how = by_server if template_frame(prompt_format) else by_client
        worded = f"Its prompts are worded by `{TEMPLATE_FILE}`, {how}.\n"
    return f"""---
{yaml.safe_dump(about | {"tags": ["fullgroup"]})}---

# A policy over a menu

This {"model" if merged else "LoRA adapter"} was trained with fullgroup to reply with one entry of a menu.
It comes under its base model's licence. Its policy is `{saved.policy}`: {description}

`{POLICY_FILE}` says how it was asked.{more}

```json
{json.dumps({key: value for key, value in trained.items() if value}, indent=2, ensure_ascii=False)}
```

## Serving

```bash
{shlex.join(command)}
curl localhost:8000/v1/{route} -H 'Content-Type: application/json' \\
  -d {shlex.quote(json.dumps({"model": SERVED_NAME} | asked))}
```

Decoding is as in its tests, and the chat template adds any system message that training had.
To rule out a reply that is off the menu, add `"structured_outputs": {{"choice": [...]}}` with the candidates.
{worded}
## Probabilities

```python
from fullgroup import Policy

Policy.from_pretrained({str(folder)!r}).rank(["..."]{"" if menu else ", candidates"})
```
"""
