"""The policy of a model that comes without `fullgroup.json`: in memory, or in a folder that lacks it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from fullgroup.config.policies import PAPERS_POLICY
from fullgroup.models.hub.adapters import ADAPTER_CONFIG
from fullgroup.models.hub.pretrained import find_file, hub_options
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile


def attach_policy(model: Any, saved: PolicyFile) -> None:
    """The model then ranks by this policy, and its own `save_pretrained` writes it beside the weights."""
    vars(model).update(fullgroup_policy=saved, save_pretrained=partial(_save_with_policy, model))


def detach_policy(model: Any) -> None:
    for name in ("fullgroup_policy", "save_pretrained"):
        vars(model).pop(name, None)


def policy_of(model: Any) -> PolicyFile:
    """The one that it was trained under in this process, or that of its folder, or else the default."""
    if attached := getattr(model, "fullgroup_policy", None):
        return attached
    name = "" if hasattr(model, "peft_config") else model.config.name_or_path
    return PolicyFile.read(path) if name and (path := Path(name, POLICY_FILE)).is_file() else PolicyFile()


def assumed_policy(source: str | Path, options: Mapping[str, Any]) -> PolicyFile:
    """What was trained and names no policy has the paper's. An untrained model takes the default."""
    signs = (
        find_file(str(source), name, **hub_options(options)) for name in (ADAPTER_CONFIG, "training_args.bin")
    )
    return PolicyFile(policy=PAPERS_POLICY) if any(signs) else PolicyFile()


def _save_with_policy(model: Any, save_directory: str | Path, *arguments: Any, **keywords: Any) -> None:
    type(model).save_pretrained(model, save_directory, *arguments, **keywords)
    model.fullgroup_policy.write(Path(save_directory))
