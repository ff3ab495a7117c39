"""The settings of the jobs that choose subsets without a selector."""

from pydantic import BaseModel

from fullgroup.training.settings import SubsetReward


class SubsetBaselines(BaseModel):
    library: str
    tools: int
    seeds: list[int]
    costs: list[float] | None = None
    most_tools: int | None = None


class SubsetTfidf(BaseModel):
    library: str
    bases: int | None
    reward: SubsetReward
    most_tools: int | None = None
