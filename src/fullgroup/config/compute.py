"""The `compute` and `folders` sections. Nothing here changes a result, so nothing here re-runs a job."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from fullgroup.config.base import Section, require_known

TRACKERS = {"azure_ml": "azureml", "flyte": "flytekit", "kubeflow": None} | {
    name: name
    for name in ("tensorboard", "wandb", "mlflow", "trackio", "comet_ml", "clearml")
    + ("neptune", "swanlab", "dvclive", "dagshub", "codecarbon")
}
"""Those of transformers, each with the module that it needs."""


def _trackers(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or names in ([], ["none"]):
        return None if isinstance(names, list) else names
    for name in names:
        require_known("", "tracker", str(name), TRACKERS)
    return names


class Compute(Section):
    token_budget: PositiveInt = 1024
    """Tokens in one pass of the scorer. Lower it after running out of memory."""
    micro_batch: PositiveInt = 8
    """Sequences in one pass of TRL, or of generation with transformers."""
    gradient_checkpointing: bool = False
    """Recompute each layer in the backward pass, to save memory."""
    processes: PositiveInt = 1
    """Processes of one training job: one for each GPU of a node."""
    threads: PositiveInt = 8
    """CPU threads of a job that runs a model, at most `--cores` on one machine."""
    save_minutes: PositiveFloat = 10
    """How often a long job saves its state."""
    vllm_context: PositiveInt = 8192
    """The longest prompt and reply that vLLM makes room for, in tokens, up to the model's own context."""
    vllm_memory: float = Field(0.9, gt=0, le=1)
    """The share of each GPU that vLLM takes in a job that only generates."""
    report_to: Annotated[list[str] | None, BeforeValidator(_trackers, list[str] | str | None)] = None
    """Trackers that get training curves, as in transformers: `tensorboard`, `wandb`, `mlflow` and others."""


class Folders(Section):
    results: str = "results"
    """Holds one folder for each study."""
    models: str = "resources/models"
    """Downloaded weights, shared by all studies."""
    downloads: str = "resources/downloads"
    """Downloaded data, shared by all studies."""
    mirror: str | None = None
    """A folder that is searched for data files, by checksum, before the network is tried."""
    work: str | None = None
    """Unfinished jobs' state; `<results>/<study>/work` if left out. Every node must see it."""
    cache: str | None = None
    """Models' answers; `<results>/<study>/cache` if left out. Studies can share one."""
