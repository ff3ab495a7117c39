"""A run's selected checkpoint as a folder that loads from anywhere. Imports no torch."""

import json
import shutil
from pathlib import Path

from fullgroup.models.hub.adapters import require_adapter
from fullgroup.models.hub.files import TEMPLATES
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.prompts.templates import TEMPLATE_FILE
from fullgroup.policies.familiarity import Familiarity
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.atomic import atomic

_TOKENIZER = (
    *("tokenizer*", "tokenization_*.py", "*.model", "*.tiktoken", "vocab.*", "merges.txt"),
    *("special_tokens_map.json", "added_tokens.json", "chat_template.*", TEMPLATES),
)


def save_adapter(
    checkpoint: Path,
    base: ModelHandle,
    saved: PolicyFile,
    folder: Path,
    template: str | None = None,
    familiarity: Familiarity | None = None,
) -> None:
    """It names its base by hub id and commit, or by absolute path, and carries its tokenizer and policy."""
    require_adapter(checkpoint)
    is_local = base.origin == "folder"
    with atomic(folder) as temporary, base.reading():
        shutil.copytree(checkpoint, temporary)
        for file in {file for pattern in _TOKENIZER for file in base.folder.glob(pattern)}:
            (copy := temporary / file.relative_to(base.folder)).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, copy)
        saved.write(temporary)
        if familiarity:
            familiarity.write(temporary)
        if template:
            (temporary / TEMPLATE_FILE).write_text(template, encoding="utf-8")
        config = json.loads((checkpoint / "adapter_config.json").read_text())
        config["base_model_name_or_path"] = str(base.folder.resolve()) if is_local else base.settings.source
        config["revision"] = None if is_local else base.revision
        (temporary / "adapter_config.json").write_text(json.dumps(config, indent=2, sort_keys=True))
