"""A planned job with a model and nothing else, and adapters for that model."""

from types import SimpleNamespace

import studies
import tiny
from fullgroup.config.models import Model
from fullgroup.config.study import Study
from fullgroup.models.engines.cached import open_engine
from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.pipeline.plan import Plan, Spec
from fullgroup.pipeline.specs.downloads import model_download


def model_plan(folder, model, **compute):
    folders = {"results": str(folder / "results"), "models": str(folder / "weights")}
    config = Study.model_validate({"records": "unused", "folders": folders, "compute": compute})
    return Plan(config.model_copy(update={"models": {"m": Model.model_validate(model)}}))


def download_job(plan, name="m", checked=False):
    """Adds it to the plan. Only a `checked` one tries the tokenizer or the endpoint."""
    spec = model_download(plan, SimpleNamespace(model=name))
    script, manifest = studies.REPO / "workflow/scripts/download_model.py", f"{plan.root}/models/{name}.json"
    return plan.add(
        "download_model", script, {"manifest": manifest}, spec if checked else Spec(spec.settings)
    )


def model_job(folder, model, **compute):
    plan = model_plan(folder, model, **compute)
    manifest = download_job(plan).name
    studies.run_here(plan, manifest)
    outputs, inputs = {"out": str(folder / "out")}, {"model": [manifest]}
    return Job(
        plan.add(
            "test", studies.REPO / "workflow/scripts/try_adapter.py", outputs, Spec(NoSettings()), inputs
        ),
        NoSettings,
    )


def engine_of(job, lora_rank=None):
    return open_engine(job.model, job.workspace, lora_rank)


def save_adapter(folder, seed, trained=True):
    import torch
    from peft import LoraConfig, get_peft_model

    base = tiny.model()
    torch.manual_seed(seed)
    lora = LoraConfig(r=4, lora_alpha=8, target_modules="all-linear", init_lora_weights=not trained)
    get_peft_model(base, lora).save_pretrained(folder)
    return folder
