"""Writes a head as a sentence-transformers folder whose "embedding" is the logits. vLLM serves it too."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save
from tokenizers import Tokenizer, processors
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from fullgroup.errors import UserError
from fullgroup.models.encoders.spec import POOLING_FLAGS, EncoderSpec
from fullgroup.models.encoders.tokens import TextTokenizer
from fullgroup.models.encoders.torch_encoder import TorchEncoder
from fullgroup.policies.head_files import LinearHead
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.atomic import atomic, write_text

_MODULES = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense"}
_PROBES = ("What is my balance?", "hello", "(3) Élan, twice.", "42")
_CARD = """\
---
library_name: sentence-transformers
---

# A policy's head

It was trained with fullgroup, and runs without it. Its "embedding" of a text is a logit for each of the
`entries` in `head.json`. {meaning} It reads the first
{max_tokens} tokens of a text. Give a chat as its messages' contents, one a line{system}.{notes}

```python
import json
from sentence_transformers import SentenceTransformer

entries = json.load(open({head_file!r}))["entries"]
logits = SentenceTransformer({folder!r}).encode(["A prompt"])
print({choice})
```

```bash
{command}
curl http://localhost:8000/v1/embeddings -H 'Content-Type: application/json' \\
  -d '{{"model": "policy", "input": ["A prompt"], "truncate_prompt_tokens": -1}}'
```
"""


def export_head(source: Path, saved: PolicyFile, folder: Path, merge: bool, dtype: str) -> str:
    """Returns the command that serves it."""
    if not merge:
        raise UserError(f"{source} is a head, which has no adapter; leave out --format")
    head = LinearHead.read(source)
    spec = head.about.encoder
    if spec.trust_remote_code:
        raise UserError(
            f"the encoder of {source} runs its own code, which is not exported; use fullgroup.Policy"
        )
    model = TorchEncoder(source, spec, dtype).model
    tokenizer, spec = _tokenizer(source, spec)
    command = ["vllm", "serve", str(folder if folder.is_absolute() else f"./{folder}")]
    command += ["--served-model-name", "policy", "--runner", "pooling", "--dtype", dtype]
    command += ["--max-model-len", str(spec.max_tokens)]
    with atomic(folder.absolute()) as temporary:
        model.save_pretrained(temporary)
        tokenizer.save_pretrained(temporary)
        replace(head, about=head.about.model_copy(update={"encoder": spec})).write(temporary)
        saved.write(temporary)
        _write_modules(temporary, head, spec, saved.temperature * (saved.calibration or 1))
        write_text(temporary / "README.md", _card(folder, saved, head, spec, shlex.join(command)))
    return shlex.join(command)


def _tokenizer(source: Path, spec: EncoderSpec) -> tuple[Any, EncoderSpec]:
    """The very one of training. It adds the prefix itself where it can, since vLLM would not."""
    loaded, backend = AutoTokenizer.from_pretrained(source), TextTokenizer(source, spec).backend
    if backend:
        backend.no_truncation()
        if spec.prefix and (prefixed := _with_prefix(backend, spec.prefix)):
            backend, spec = prefixed, spec.model_copy(update={"prefix": ""})
        loaded = PreTrainedTokenizerFast(tokenizer_object=backend, **loaded.special_tokens_map)
    # sentence-transformers would apply a chat template.
    loaded.chat_template, loaded.pad_token = None, loaded.pad_token or loaded.eos_token or loaded.unk_token
    loaded.model_max_length = spec.max_tokens
    loaded.init_kwargs.update(padding_side="right", truncation_side="right")
    loaded.padding_side = loaded.truncation_side = "right"
    return loaded, spec


def _with_prefix(backend: Tokenizer, prefix: str) -> Tokenizer | None:
    """None if the prefix's last token would join a text's first, as where a space is part of a word."""
    apart, together = backend.encode_batch(["a", "a a"], add_special_tokens=False)
    if not prefix.endswith(" ") or together.ids != 2 * apart.ids:
        return None
    whole, own = backend.encode(prefix + _PROBES[0]), backend.encode(_PROBES[0], add_special_tokens=False).ids
    end = max(at for at, text in enumerate(whole.sequence_ids) if text is not None) + 1
    around = {"before": slice(max(end - len(own), 0)), "after": slice(end, None)}
    added = [{"id": name, "ids": whole.ids[at], "tokens": whole.tokens[at]} for name, at in around.items()]
    prefixed = Tokenizer.from_str(backend.to_str())
    prefixed.post_processor = processors.TemplateProcessing(
        "before $A after", "before $A after $B after", special_tokens=added
    )
    is_same = all(prefixed.encode(text).ids == backend.encode(prefix + text).ids for text in _PROBES)
    return prefixed if is_same else None


def _write_modules(folder: Path, head: LinearHead, spec: EncoderSpec, temperature: float) -> None:
    """In the layout of sentence-transformers 2, which all later ones and vLLM read."""
    entries, size = head.weight.shape
    files = {
        "modules.json": [
            {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for at, (path, kind) in enumerate(_MODULES.items())
        ],
        "sentence_bert_config.json": {"max_seq_length": spec.max_tokens, "do_lower_case": False},
        "1_Pooling/config.json": {"word_embedding_dimension": size}
        | {flag: mode == spec.pooling for mode, flag in POOLING_FLAGS.items()},
        "2_Dense/config.json": {"in_features": size, "out_features": entries, "bias": True}
        | {"activation_function": "torch.nn.modules.linear.Identity"},
    }
    if spec.prefix:
        prompts = {"prompts": {"policy": spec.prefix}, "default_prompt_name": "policy"}
        files["config_sentence_transformers.json"] = prompts
    for name, content in files.items():
        write_text(folder / name, json.dumps(content, indent=2))
    linear = {
        f"linear.{name}": np.float32(1 / temperature) * getattr(head, name) for name in ("weight", "bias")
    }
    (folder / "2_Dense/model.safetensors").write_bytes(save(linear))


def _card(folder: Path, saved: PolicyFile, head: LinearHead, spec: EncoderSpec, command: str) -> str:
    notes = {
        "Word each text by the `template` in `fullgroup.json` first.": saved.prompt_format.template,
        "For vLLM, start each text with the `prefix` in `head.json`.": spec.prefix,
        "vLLM lacks this model's pooling, so use sentence-transformers.": spec.pooling
        in ("max", "weightedmean"),
    }
    meaning, choice = (
        "The largest is its choice, and their softmax its probabilities.",
        "entries[logits[0].argmax()]",
    )
    if most := head.about.most_tools:
        meaning = f"They are tools, and it picks those above 0, up to the {most} largest."
        choice = f"[entries[at] for at in (-logits[0]).argsort()[:{most}] if logits[0][at] > 0]"
    return _CARD.format(
        meaning=meaning,
        choice=choice,
        max_tokens=spec.max_tokens,
        system="" if head.about.reads_system else ", without the system message",
        notes="".join(f"\n{note}" for note, applies in notes.items() if applies),
        head_file=str(folder / "head.json"),
        folder=str(folder),
        command=command,
    )
