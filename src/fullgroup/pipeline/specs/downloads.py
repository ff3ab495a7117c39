"""The settings of the job that fetches a model."""

from pathlib import Path

from fullgroup.config.study import Study
from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.models.engines.base import PROBE_TOOL, Request
from fullgroup.models.engines.checks import ModelUse
from fullgroup.models.hub.download import DownloadSettings
from fullgroup.models.hub.files import folder_revision
from fullgroup.pipeline.plan import Plan, Spec, Wildcards

_CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say yes."}]


def model_download(plan: Plan, wildcards: Wildcards) -> Spec:
    name, model = wildcards.model, plan.config.models[wildcards.model]
    settings = model.pick("source", "revision") | {"origin": "hub"}
    if model.endpoint:
        settings["origin"] = "endpoint"
    elif (folder := Path(model.source).expanduser()).is_dir():
        settings |= {"origin": "folder", "revision": folder_revision(folder)}
    elif model.source.startswith(("/", ".", "~")) or model.source.count("/") > 1:
        raise UserError(f"config key models.{name}.source: there is no folder {model.source}")
    return Spec(
        DownloadSettings(**settings), runtime={"use": model_use(plan.config, name).model_dump(mode="json")}
    )


def model_use(study: Study, name: str) -> ModelUse:
    model, chats = study.models[name], []
    arms = [(section, arm) for section, _, arm in study.arms() if arm.model == name]
    sections = {section for section, arm in arms if not (isinstance(arm, MenuTraining) and arm.is_head)}
    seated = [agent for _, agent in study.dining.agents_named()] if study.dining else []
    if study.dining and ("dining" in sections or name in (*study.dining.untrained, *seated)):
        protocol = study.dining.protocol_of(name)
        calls = protocol.reply == "tool" or (protocol.reply == "auto" and model.endpoint)
        tokens = protocol.limit(model)
        chats.append(Request(_CHAT, tokens, protocol.temperature, tools=[PROBE_TOOL] if calls else None))
    reasoners = study.selection.reasoners.values() if study.selection else ()
    chats += [Request(_CHAT, reasoner.limit(model)) for reasoner in reasoners if reasoner.model == name]
    chats += [Request(_CHAT, 1)] if "selection" in sections else []
    tasks = [task for key, task in study.tasks.items() if f"tasks.{key}" in sections]
    chats += [Request(_CHAT if task.system else _CHAT[1:], 1) for task in tasks if task.chat]
    replies = bool(chats or tasks)
    return ModelUse(model=model, replies=replies, embeds=bool(arms) and not replies, chats=chats)
