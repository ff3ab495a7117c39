"""Endpoints' keys, which live in the environment alone."""

import os
from collections.abc import Iterable

from fullgroup.config.models import Endpoint, Model
from fullgroup.errors import UserError


def require_keys(models: Iterable[Model]) -> None:
    """For the start of a run: it asks no server."""
    for model in models:
        if model.endpoint:
            read_key(model.endpoint)


def read_key(endpoint: Endpoint) -> str:
    if (variable := endpoint.api_key_env) is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UserError(f"the environment variable {variable} is not set; export the endpoint's key in it")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"the key in {variable} has a line break or another character that no key has")
    return key
