"""The settings of the job that fetches a model."""

from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.models.hub.checks import ModelUse
from fullgroup.models.hub.files import folder_revision
from fullgroup.pipeline.plan import Plan, Spec, Wildcards


def model_download(plan: Plan, wildcards: Wildcards) -> Spec:
    name, model = wildcards.model, plan.config.models[wildcards.model]
    settings = model.pick("source", "revision") | {"origin": "hub"}
    if model.endpoint:
        settings["origin"] = "endpoint"
    elif (folder := Path(model.source).expanduser()).is_dir():
        settings |= {"origin": "folder", "revision": folder_revision(folder)}
    elif model.source.startswith(("/", ".", "~")) or model.source.count("/") > 1:
        raise UserError(f"config key models.{name}.source: there is no folder {model.source}")
    return Spec(settings, runtime={"use": ModelUse.of(plan.config, name).model_dump(mode="json")})
