"""`start_from`: whether one arm's weights fit another."""

from collections.abc import Mapping

from fullgroup.config.base import KeyProblem, require_known
from fullgroup.config.training import MenuTraining, Training


def check_start(section: str, name: str, arms: Mapping[str, Training], seeds: list[int]) -> None:
    """`arms` are those of its own section or task: another's may have trained on this one's test."""
    arm, path = arms[name], f"{section}.arms.{name}.start_from"
    assert arm.start_from is not None
    require_known(path, "arm", arm.start_from, arms)
    chain = [name]
    while (earlier := arms[chain[-1]].start_from) in arms and earlier is not None:
        if earlier in chain:
            circle = " -> ".join([*chain, earlier])
            raise KeyProblem(path, f"{circle} is a circle; give one of these `start_from: null`")
        chain.append(earlier)
    source = arms[arm.start_from]
    if not arm.learns:
        raise KeyProblem(path, "an untrained arm has no start; leave this out, or give it an objective")
    if missing := set(arm.seeds or seeds) - set(source.seeds or seeds):
        raise KeyProblem(
            path, f"a run starts from the same seed, and {arm.start_from} has no seed {min(missing)}"
        )
    if arm.is_head != source.is_head:
        raise KeyProblem(path, "a head and a language model have no weights in common")
    if isinstance(arm, MenuTraining) and arm.is_head:
        if any(_values(source, "tune_epochs")):
            raise KeyProblem(
                path, "a head's search needs the frozen encoder; move `tune_epochs` to the last arm"
            )
        if arm.objective == "dpo":
            raise KeyProblem(path, "a head's DPO has the uniform policy as its reference, and so no start")
    for key in (
        ("model", "library", "replies", "outcomes") if arm.is_head else ("model", "lora_rank", "lora_alpha")
    ):
        values = {*_values(arm, key), *_values(source, key)}
        if len(values) > 1:
            listed = " and ".join(sorted(map(str, values)))
            raise KeyProblem(
                path,
                f"it goes on with the weights of {arm.start_from}, so both need one `{key}`, not {listed}",
            )


def _values(arm: Training, key: str) -> list[object]:
    return arm.grid.get(key, [getattr(arm, key, None)])
