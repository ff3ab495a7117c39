"""`Policy`: any trained policy, loaded once. Only a policy that needs torch imports it."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from fullgroup.config.policies import load_policy
from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import is_missing, plain, read_candidates, read_prompt
from fullgroup.policies.encoding import naming_row
from fullgroup.policies.familiarity import FAMILIARITY_FILE, Familiarity
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile
from fullgroup.policies.ranker import Ranked, Ranker, best_first, file_of, saved_policy, whole_folder


class Decision(NamedTuple):
    ranking: list[Ranked]
    abstains: bool

    @property
    def choice(self) -> Any:
        return None if self.abstains else self.ranking[0].candidate


class Policy:
    """A trained policy that is loaded once, and whose prompts get the format that they had in training."""

    def __init__(
        self, model: Any, tokenizer: Any, saved: PolicyFile, token_budget: int | None = None
    ) -> None:
        """`model` is a language model, or what a policy of another kind opens."""
        self.model, self.tokenizer, self.saved = model, tokenizer, saved
        self._ranker: Ranker = model
        self._ngrams: Familiarity | None = None
        if not load_policy(saved.policy).open:
            from fullgroup.policies.language_model import LanguageModelRanker

            self._ranker = LanguageModelRanker(model, tokenizer, saved, token_budget)
            self.model = self._ranker.model

    @classmethod
    def from_pretrained(
        cls,
        folder: str | Path,
        base: str | Path | None = None,
        token_budget: int | None = None,
        **options: Any,
    ) -> Self:
        """A policy or a whole model, by folder or hub id. `options` go to transformers' `from_pretrained`.

        `base` stands in for the base model that an adapter names, as when that has moved.
        """
        saved = found = saved_policy(folder, options)
        if saved is None:
            from fullgroup.policies.model_policy import assumed_policy

            saved = assumed_policy(folder, options)
        if (kind := load_policy(saved.policy)).open:
            model, tokenizer = kind.open(whole_folder(folder, options), saved, options), None
        else:
            from fullgroup.models.hub.pretrained import find_tokenizer
            from fullgroup.policies.language_model import load_model

            model = load_model(kind, folder, options, base)
            tokenizer = find_tokenizer(model, folder, options, "tokenizer")
        if found is None:
            warnings.warn(
                f"{folder} has no {POLICY_FILE}, so its policy is taken to be `{saved.policy}`, and prompts "
                "go to it as they are given, with no system message or chat template around a text",
                stacklevel=2,
            )
        policy = cls(model, tokenizer, saved, token_budget)
        if saved.abstain_below is not None and (file := file_of(folder, FAMILIARITY_FILE, options)):
            policy._ngrams = Familiarity.read(file)
        return policy

    @property
    def candidates(self) -> list[Any] | None:
        """The menu that it was trained on, if there was one."""
        return self.saved.prompt_format.candidates

    def rank(self, prompts: Any, candidates: Any = None) -> list[list[Ranked]]:
        """For each prompt its candidates, best first. `candidates` is one menu, or a menu for each prompt."""
        return list(self.rank_rows(_rows(prompts, candidates)))

    def choose(self, prompts: Any, candidates: Any = None, abstain: bool = False) -> list[Any]:
        """The best candidate for each prompt. With `abstain`, None for one unlike the training prompts."""
        return [decision.choice for decision in self.decide(_rows(prompts, candidates), abstain)]

    def tools(self, questions: Any, abstain: bool = False) -> list[list[str] | None]:
        """For a selector: the names of the tools that it picks for each question."""
        if (names := self.saved.tool_names) is None:
            raise UserError(
                "this policy names no tools: it is no selector, or it was written by an earlier release, and "
                "running its study again adds them"
            )
        return [
            None if reply is None else [names[int(slot)] for slot in re.findall(r"\d+", reply)]
            for reply in self.choose(questions, abstain=abstain)
        ]

    def rank_rows(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[list[Ranked]]:
        """As `rank`, for rows as the trainer takes them. All are checked before the first is scored."""
        return (decision.ranking for decision in self.decide(rows))

    def decide(self, rows: Iterable[Mapping[str, Any]], abstain: bool = False) -> Iterator[Decision]:
        """Each row's ranking, and whether it abstains."""
        if abstain and self.saved.abstain_below is None:
            raise UserError(
                "this policy has no threshold for abstaining; a study sets one on dev for its tasks' "
                "policies and its selectors, also if it is run again after an upgrade"
            )
        given = list(rows)
        asked = [self._as_trained(row, index) for index, row in enumerate(given)]
        for own, row, found in zip(given, asked, self._ranker.scores(asked), strict=True):
            ranking = best_first(
                found.candidates or row["candidates"], found.log_q, self.saved.calibration or 1.0
            )
            yield Decision(ranking, abstain and self._is_unfamiliar(own["prompt"], found.familiarity))

    def _is_unfamiliar(self, prompt: Any, familiarity: float | None) -> bool:
        if familiarity is None:
            if self._ngrams is None:
                raise UserError(f"abstaining needs the file {FAMILIARITY_FILE} in the policy's folder")
            familiarity = self._ngrams.of(read_prompt(prompt))
        return familiarity < (self.saved.abstain_below or 0.0)

    def _as_trained(self, row: Mapping[str, Any], index: int) -> Mapping[str, Any]:
        trained = self.saved.prompt_format
        given = {key: value for key, value in row.items() if not is_missing(value)}
        if "candidates" not in given and trained.candidates is None and self.saved.tool_names is None:
            raise UserError("this policy was not trained on one menu, so give the candidates")
        with naming_row(row, index):
            menu = read_candidates(given["candidates"]) if "candidates" in given else trained.candidates
            prompt = trained.prompt(given.get("prompt"), menu)
        return {"tools": trained.tools} | given | {"prompt": prompt, "candidates": menu}


def _rows(prompts: Any, candidates: Any) -> list[dict[str, Any]]:
    listed = plain(list(prompts) if isinstance(prompts, Iterator) else prompts)
    if not isinstance(listed, list) or any(isinstance(prompt, dict) for prompt in listed):
        raise UserError(f"prompts must be a list of texts or of chats; put {prompts!r:.60} in a list")
    menus = plain(candidates)
    if not (isinstance(menus, list) and menus and all(map(_is_menu, menus))):
        menus = [menus] * len(listed)
    elif len(menus) != len(listed):
        raise UserError(f"there are {len(listed)} prompts but {len(menus)} menus")
    return [{"prompt": prompt, "candidates": menu} for prompt, menu in zip(listed, menus, strict=True)]


def _is_menu(item: Any) -> bool:
    """A list of messages is one candidate."""
    return isinstance(item, list) and not (item and all(isinstance(part, dict) for part in item))
