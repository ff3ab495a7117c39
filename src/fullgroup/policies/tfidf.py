"""The linear baseline as a policy. It is fitted for every task, so no arm names it."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fullgroup.errors import UserError
from fullgroup.policies.base import MenuPolicy
from fullgroup.store.atomic import atomic

if TYPE_CHECKING:
    from fullgroup.policies.policy_file import PolicyFile
    from fullgroup.policies.ranker import Scored

_PROMPTS_AT_ONCE = 1024
_CARD = """\
# A linear policy over a menu

It was fitted with fullgroup on word and character n-grams. `tfidf.json` lists them, so it holds words of the
training prompts. It runs without fullgroup, on one prompt a line:

```bash
pip install scikit-learn safetensors
echo "..." | python predict.py
```

Its function `main` shows the same in Python. `fullgroup.Policy` opens this folder too, and can abstain.
"""


class Tfidf(MenuPolicy[Any]):
    description = "a softmax over a linear model's scores, on the prompt's word and character n-grams."
    decodings = ("argmax",)

    def log_q(self, scores: Any, candidates: object, temperature: float) -> Any:
        return (scores / temperature).log_softmax(-1)

    def open(self, folder: Path, saved: PolicyFile, options: Mapping[str, Any]) -> TfidfRanker:
        return TfidfRanker(folder)

    def export(self, source: Path, saved: PolicyFile, folder: Path, *_: object) -> str:
        from fullgroup.policies import tfidf_model

        TfidfRanker(source)  # refuses a damaged one
        with atomic(folder.absolute()) as temporary:
            shutil.copytree(source, temporary, ignore=shutil.ignore_patterns(".*"))
            shutil.copyfile(tfidf_model.__file__, temporary / "predict.py")
            (temporary / "README.md").write_text(_CARD)
        return f"python {shlex.quote(str(folder / 'predict.py'))} < prompts.txt"


class TfidfRanker:
    def __init__(self, folder: Path) -> None:
        from safetensors import SafetensorError

        from fullgroup.policies.tfidf_model import TfidfModel

        try:
            self.model = TfidfModel.read(folder)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise UserError(f"{folder} holds no whole tfidf policy: {error!s:.300}") from None

    def scores(self, rows: Sequence[Mapping[str, Any]]) -> Iterator[Scored]:
        from fullgroup.policies.ranker import Scored

        for first in range(0, len(rows), _PROMPTS_AT_ONCE):
            part = rows[first : first + _PROMPTS_AT_ONCE]
            menus = [list(map(self.model.text, row["candidates"])) for row in part]
            yield from map(
                Scored, self.model.log_q(self.model.ngrams([row["prompt"] for row in part]), menus)
            )
