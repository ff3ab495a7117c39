"""What a profile's `default-resources` say about the cluster, checked before anything is submitted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, Self

from humanfriendly import InvalidTimespan, parse_timespan

from fullgroup.errors import UserError

# Seconds of warning before the time limit. URG is the one signal that Snakemake's own processes survive.
WARNING = "--signal=URG@180"
# The resources that a job with a GPU can have a value of its own for, and that value's key.
FOR_GPU_JOBS = {
    "slurm_account": "gpu_account",
    "slurm_partition": "gpu_partition",
    "qos": "gpu_qos",
    "constraint": "gpu_constraint",
}
# The executor sets these flags of sbatch itself, and refuses a job that has them in `slurm_extra`.
_FLAGS = {
    "qos|q": "set `qos`, or `gpu_qos` for jobs with a GPU",
    "constraint|C": "set `constraint`, or `gpu_constraint` for jobs with a GPU",
    "account|A": "set `slurm_account` or `gpu_account`",
    "partition|p": "set `slurm_partition` or `gpu_partition`",
    "gres|gpus|G": "set `gpu_type`; the number follows the model",
    "time|t": "set `max_runtime`",
    "mem|mem-per-cpu|nodes|N|ntasks|n|cpus-per-task|c|cpus-per-gpu": "use --set-resources",
    "job-name|J|output|o|error|e|export|comment": "leave it out",
}
_MISTAKEN = {"slurm_qos": "qos", "slurm_constraint": "constraint", "partition": "slurm_partition"}


@dataclass(frozen=True)
class Site:
    slurm_account: str | None = None
    slurm_partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    slurm_extra: str = ""
    gpu_account: str | None = None
    gpu_partition: str | None = None
    gpu_qos: str | None = None
    gpu_constraint: str | None = None
    gpu_extra: str = ""
    gpu_type: str | None = None
    gpu_memory_gb: int = 80
    gpus_per_node: int = 4
    max_runtime: int = 24 * 60
    clusters: str | None = None

    @classmethod
    def of_profile(cls, default_resources: Any) -> Self:
        from snakemake.resources import Resources

        return cls.of({name: r.raw for name, r in Resources.from_mapping(default_resources or {}).items()})

    @classmethod
    def of(cls, defaults: Mapping[str, object]) -> Self:
        kinds = {field.name: field.type for field in fields(cls)}
        site: dict[str, Any] = {}
        for name, value in defaults.items():
            name = "clusters" if name in ("cluster", "slurm_cluster") else name
            if name not in kinds:
                _refuse_misspelling(name, list(kinds))
            elif value is not None:
                text = re.sub(r"""^(['"])(.*)\1$""", r"\2", str(value))
                site[name] = _number(name, text) if kinds[name] is int else text
        for name in ("slurm_extra", "gpu_extra"):
            _refuse_managed_flags(name, site.get(name, ""))
        return cls(**site)

    def varying(self) -> list[str]:
        """The resources that differ from job to job."""
        differing = [name for name, own in FOR_GPU_JOBS.items() if getattr(self, own)]
        differing += ["gpu_model"] * bool(self.gpu_type) + ["slurm_extra"] * bool(
            self.gpu_type or self.gpu_extra
        )
        return ["gpu", "cpus_per_task", "mem_mb", "runtime", *differing]

    def constant(self) -> dict[str, object]:
        # Without `tasks_per_gpu`, SLURM starts the command once for each GPU.
        same = {"nodes": 1, "tasks_per_gpu": 0, "slurm_extra": f"{WARNING} {self.slurm_extra}".strip()}
        return {name: value for name, value in same.items() if name not in self.varying()}

    def placing(self, gpus: int) -> dict[str, object]:
        """Where a job with this many GPUs goes."""
        placed = {
            name: (gpus and getattr(self, own)) or getattr(self, name) for name, own in FOR_GPU_JOBS.items()
        }
        flags, model = [WARNING, self.slurm_extra, self.gpu_extra if gpus else ""], gpus and self.gpu_type
        if model and not re.fullmatch(r"[\w.]+", model):  # the executor takes no other name of a type
            flags.append(f"--gpus-per-node={model}:{gpus}")
            gpus, model = 0, None
        extra = " ".join(filter(None, flags))
        return placed | {"gpu": gpus or None, "gpu_model": model or None, "slurm_extra": extra}


def _refuse_misspelling(name: str, keys: list[str]) -> None:
    """Other names may be resources of the user's own rules, or of the executor."""
    close = _MISTAKEN.get(name) or next(iter(get_close_matches(name, keys, 1, 0.85)), None)
    if close and name != "tasks_per_node":
        raise UserError(
            f"the profile's default-resources has {name!r}, which nothing reads; did you mean {close!r}?"
        )


def _refuse_managed_flags(name: str, text: str) -> None:
    for flags, remedy in _FLAGS.items():
        if found := re.search(rf"(?<!\S)--?({flags})(?=[=\s])", text):
            raise UserError(f"the profile's {name} has {found[0]}, which the executor sets itself; {remedy}")


def _number(name: str, text: str) -> int:
    if text.isdecimal() and (int(text) or name == "gpus_per_node"):
        return int(text)
    if name != "max_runtime":
        raise UserError(f"the profile's {name} must be a whole number above 0, not {text!r}")
    try:
        minutes = int(parse_timespan(text) // 60)
    except InvalidTimespan:
        minutes = 0
    if not minutes:
        raise UserError(f"the profile's max_runtime must be minutes, or a time such as 12h, not {text!r}")
    return minutes
