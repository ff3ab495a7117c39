"""Reads the plan off the workflow's rules, through Snakemake's `rules` object.

Snakemake builds its DAG only for the targets at hand, and only after the Snakefile is parsed. Fingerprints,
packs, `status` and `estimate` need every job of the study, so the same declarations are followed here.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.steps import Step


@dataclass(frozen=True)
class _Rule:
    name: str
    step: Step
    inputs: list[tuple[str | None, Any]]
    """Patterns and functions by name. A function without a name gives a dict, as with `unpack`."""
    outputs: dict[str, str]
    benchmark: str
    matchers: list[re.Pattern[str]]


class _Wildcards(dict[str, str]):
    def __getattr__(self, name: str) -> str:
        return self[name]


class RuleReader:
    def __init__(self, plan: Plan, scripts: Path, steps: Iterable[Step], rules: Any) -> None:
        self._plan, self._scripts = plan, scripts
        # A workflow may import only some of the rules.
        ordered = sorted(steps, key=lambda step: not step.arms)
        self._rules = [
            _declared(name, step, getattr(rules, name))
            for step in ordered
            for name in step.specs
            if rules.has(name)
        ]

    def follow(self, paths: Iterable[str]) -> None:
        """Adds the jobs that make these files, after all that they need."""
        for path in map(str, paths):
            if path not in self._plan.makers:
                for rule in self._rules:
                    found = next(filter(None, (regex.fullmatch(path) for regex in rule.matchers)), None)
                    if found and found.groupdict().get("task") not in (None, *self._plan.config.tasks):
                        continue  # such as the adapter of an arm that is named `tfidf`
                    if found and (not rule.step.arms or found["arm"] in rule.step.arms):
                        self._add(rule, found.groupdict())
                        break

    def _add(self, rule: _Rule, values: dict[str, str]) -> None:
        step, wildcards = rule.step, _Wildcards(values)
        inputs: dict[str, list[str]] = {}
        for name, item in rule.inputs:
            given = item(wildcards) if callable(item) else item.format(**values)
            named: Mapping[str, Any] = given if name is None else {name: given}
            inputs |= {k: [str(v)] if isinstance(v, str) else list(map(str, v)) for k, v in named.items()}
        after = step.waits_for(wildcards)
        self.follow([*after, *(path for paths in inputs.values() for path in paths)])
        outputs = {name: pattern.format(**values) for name, pattern in rule.outputs.items()}
        script, spec = (
            self._scripts / f"{step.script or rule.name}.py",
            step.specs[rule.name](self._plan, wildcards),
        )
        job = self._plan.add(rule.name, script, outputs, spec, inputs, step.work)
        job.after = after
        job.runtime["benchmark"] = rule.benchmark.format(**values)


def _declared(name: str, step: Step, rule: Any) -> _Rule:
    outputs = {kind: str(pattern) for kind, pattern in rule.output.items()}
    step.outputs[name] = next(iter(outputs.values()))
    named = dict(rule.input.items())
    unpacked = [(None, item) for item in rule.input if not any(item is other for other in named.values())]
    inputs = [(key, item) for key, item in named.items() if key not in ("provenance", "after")]
    plain = [(key, item if callable(item) else str(item)) for key, item in [*inputs, *unpacked]]
    matchers = [re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(p))) for p in outputs.values()]
    return _Rule(name, step, plain, outputs, str(rule.benchmark), matchers)
