"""The one way in which the workflow and the library load a language model's tokenizer."""

from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, TokenizersBackend
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import cached_file


def read_tokenizer(source: str | Path, trust_remote_code: bool | None, **hub: Any) -> Any:
    # With mistral-common installed, as vLLM has it, Mistral's would come without its chat template.
    tokenizer = AutoTokenizer.from_pretrained(
        source, mistral_format=False, trust_remote_code=trust_remote_code, **hub
    )
    return (
        TokenizersBackend.from_pretrained(source, **hub)
        if _misplaces_tokens(tokenizer, source, hub)
        else tokenizer
    )


def _misplaces_tokens(tokenizer: Any, source: str | Path, hub: dict[str, Any]) -> bool:
    """InternLM's chat tokens rename unused SentencePiece ids. Only transformers' generic class does that."""
    declared = get_tokenizer_config(source, **hub).get("added_tokens_decoder", {})
    return any(
        tokenizer.convert_tokens_to_ids(token["content"]) != int(number) for number, token in declared.items()
    ) and bool(cached_file(source, "tokenizer.model", _raise_exceptions_for_missing_entries=False, **hub))
