"""Text generation behind one interface. A backend is loaded by its path, so no job depends on another's."""

from fullgroup.config.models import Model

BACKENDS = {
    "endpoint": "fullgroup.models.engines.endpoint:EndpointBackend",
    "transformers": "fullgroup.models.engines.transformers:TransformersBackend",
    "vllm": "fullgroup.models.engines.vllm:VllmBackend",
}


def engine_code(model: Model) -> list[str]:
    """The backends that may generate for this model."""
    if model.endpoint:
        return [BACKENDS["endpoint"]]
    return [BACKENDS[name] for name in ("transformers", "vllm") if model.engine in ("auto", name)]
