"""What the checks found, as lines and as JSON. Imports no torch."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float
    least: float | None = None
    most: float | None = None
    """A figure with neither bound is only reported."""

    @property
    def holds(self) -> bool:
        above = self.least is None or self.value >= self.least
        return math.isfinite(self.value) and above and (self.most is None or self.value <= self.most)

    def __str__(self) -> str:
        bounds = {"at least": self.least, "at most": self.most}
        wanted = ", ".join(f"{word} {bound:.3g}" for word, bound in bounds.items() if bound is not None)
        value = f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:.3g}"
        return f"{self.name}: {value}" + f" ({wanted})" * bool(wanted) + " <--" * (not self.holds)


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    reason: str = ""
    figures: list[Measurement] = field(default_factory=list)
    seconds: float = 0.0

    def __str__(self) -> str:
        head = f"{self.status:8}{self.name}" + (f": {self.reason}" if self.reason else "")
        return "\n".join([head, *(f"          {figure}" for figure in self.figures)])


@dataclass
class Report:
    card: str | None = None
    """None in the CPU form."""
    shapes: Literal["real", "tiny"] = "tiny"
    driver: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    checks: list[Outcome] = field(default_factory=list)
    finished: bool = False

    def count(self, status: Status) -> int:
        return sum(check.status == status for check in self.checks)

    @property
    def passed(self) -> bool:
        return self.finished and self.count("passed") > 0 and self.count("failed") == 0

    def write(self, path: Path) -> None:
        content: dict[str, Any] = {"passed": self.passed, **asdict(self)}
        for figure in (figure for check in content["checks"] for figure in check["figures"]):
            figure["value"] = figure["value"] if math.isfinite(figure["value"]) else None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content, indent=2) + "\n")
