"""The policies, engines, graders and tools, by name.

A job loads only those that it uses. So planning imports no torch, and an edit of one re-runs no other's jobs.
"""

from pkgutil import resolve_name
from typing import Any

PARTS = {
    "engine.encoder": "fullgroup.models.encoders.encoder:Encoder",
    "engine.endpoint": "fullgroup.models.engines.endpoint:EndpointBackend",
    "engine.scorer": "fullgroup.models.scoring.scorer:Scorer",
    "engine.transformers": "fullgroup.models.engines.transformers:TransformersBackend",
    "engine.vllm": "fullgroup.models.engines.vllm:VllmBackend",
    "policy.mean": "fullgroup.policies.mean:Mean",
    "policy.constrained": "fullgroup.policies.constrained:Constrained",
    "policy.head": "fullgroup.policies.head:Head",
    "policy.sum": "fullgroup.policies.sum:Sum",
    "policy.tfidf": "fullgroup.policies.tfidf:Tfidf",
    "objective.dining_full_group": "fullgroup.dining.objectives:full_group",
    "objective.dining_grpo": "fullgroup.dining.objectives:grpo",
    "objective.dining_natural": "fullgroup.dining.objectives:natural",
    "objective.dining_free": "fullgroup.dining.train_free:EpisodeGRPOTrainer",
    "grader.exact": "fullgroup.selection.graders.words:exact",
    "grader.f1": "fullgroup.selection.graders.words:token_f1",
    "grader.letter": "fullgroup.selection.graders.letter:parse_letter",
    "grader.numeric": "fullgroup.selection.graders.numeric:numeric",
    "grader.verdict": "fullgroup.selection.tools.verdicts:pick_option",
    "search.best_table": "fullgroup.dining.annealing:best_actions",
    "tool.composition": "fullgroup.selection.tools.composition:build",
    "tool.encoder": "fullgroup.selection.tools.encoder:CachedEncoder",
    "tool.expert": "fullgroup.selection.tools.expert:build",
    "tool.homology": "fullgroup.selection.tools.homology:build",
    "tool.motifs": "fullgroup.selection.tools.motifs:build",
    "tool.own": "fullgroup.selection.tools.own:build",
    "tool.splice": "fullgroup.selection.tools.splice:build",
}


def load_part(kind: str, name: str) -> Any:
    return resolve_name(PARTS[f"{kind}.{name}"])


def part_names(kind: str) -> tuple[str, ...]:
    return tuple(part.partition(".")[2] for part in PARTS if part.startswith(f"{kind}."))
