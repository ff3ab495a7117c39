"""One run of a selector that asks on demand, from embeddings to its folder and its choices on test."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fullgroup.models.encoders.embeddings import Embeddings
from fullgroup.models.encoders.spec import EncoderSpec, count_parameters
from fullgroup.models.encoders.text import prompt_text, systems_differ
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.policies.calibration import with_dev
from fullgroup.policies.head_files import HeadFile, LinearHead, add_encoder, directions
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.policies.tool_logits import as_subsets, likeliest
from fullgroup.progress import progress_bar
from fullgroup.selection.on_demand.asking import Asker
from fullgroup.selection.on_demand.settings import DemandSettings
from fullgroup.selection.on_demand.training import Split, train_on_demand
from fullgroup.selection.prompt_format import selector_format
from fullgroup.selection.questions import Question
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace
from fullgroup.training.checkpoints import checkpoint_rows, selected_step
from fullgroup.training.trackers import Send


class DemandRun:
    def __init__(
        self, run: DemandSettings, questions: Sequence[Question], embeddings: Embeddings, encoder: ModelHandle
    ) -> None:
        self._run, self._embeddings, self._encoder = run, embeddings, encoder
        self._prompt, self._spec = SelectorPrompt.of(run), EncoderSpec.of(encoder.folder, encoder.settings)
        train, self.dev, self.test = (
            [q for q in questions if q.split == s] for s in ("train", "dev", "test")
        )
        self._reads_system = systems_differ(map(self._prompt.messages, train))
        self.train = train[: run.arm.train_questions]

    def fit(self, asker: Asker, workspace: Workspace, send: Send) -> dict[str, list[Row]]:
        """The records `training`, `checkpoints`, `heads` and `choices`."""
        run, who = self._run, {"arm": self._run.name, "seed": self._run.seed}
        assert run.reward is not None
        train, dev = (Split(self._embed(own), asker.calls(own)) for own in (self.train, self.dev))
        with progress_bar(f"{run.name}, seed {run.seed}", 100, "%") as bar:

            def report(row: Row, progress: float) -> None:
                send([row])
                if (percent := int(100 * progress)) > bar.n:
                    bar.set_postfix(calls=row["calls"], refresh=False)
                    bar.update(percent - bar.n)
                    workspace.note_saved(percent, 100, "percent")

            trained = train_on_demand(run.arm, run.seed, self._prompt.subsets, run.reward, train, dev, report)
        checkpoints = checkpoint_rows(run.name, run.seed, trained.scores, trained.log)
        step = selected_step(checkpoints)
        picked: Row = {
            "learning_rate": run.arm.learning_rate,
            "entropy_bonus": run.arm.entropy_bonus,
            "updates": step,
        }
        picked |= {"frozen_score": trained.scores[step][0], "tuned_score": None, "is_tuned": False}
        self.head, self._score = self._head(trained.weight, trained.bias, picked), trained.scores[step][0]
        cut = self._embeddings.cut
        lengths = {"max_tokens": self._spec.max_tokens, "prompts": len(cut), "cut_prompts": sum(cut)}
        return {
            "checkpoints": checkpoints,
            "heads": [who | picked | lengths],
            "choices": [who | {"step": step} | row for row in self._test_choices()],
            "training": [who | row for row in trained.log],
        }

    def save(self, folder: Path) -> None:
        """For `Policy`, once it is fitted."""
        asked = selector_format(self._run, has_menu=False)
        saved = PolicyFile(policy="head", prompt_format=asked, tool_names=self._run.asking.tools)
        familiarity = self.head.familiarity(self._embed(self.dev)).tolist()
        with atomic(folder) as temporary:
            self.head.write(temporary)
            with_dev(saved, self._score, None, None, familiarity).write(temporary)
            add_encoder(self._encoder, temporary)

    def _texts(self, questions: Sequence[Question]) -> list[str]:
        return [prompt_text(self._prompt.messages(question), self._reads_system) for question in questions]

    def _embed(self, questions: Sequence[Question]) -> np.ndarray:
        return self._embeddings.embed(self._texts(questions))

    def _head(self, weight: np.ndarray, bias: np.ndarray, picked: Row) -> LinearHead:
        """One prompt's worth of the overall mean stands in where few questions choose a tool, or none."""
        model, most, vectors = self._encoder, self._prompt.subsets.largest, self._embed(self.train)
        about = HeadFile(
            entries=self._run.asking.tools,
            most_tools=most,
            encoder=self._spec,
            reads_system=self._reads_system,
            base={"source": model.settings.source, "revision": model.revision}
            if model.origin == "hub"
            else {},
            picked=picked,
        )
        units, chosen = directions(vectors), likeliest(vectors @ weight.T + bias, most)
        return LinearHead(about, weight, bias, directions(chosen.T @ units + units.mean(0)))

    def _test_choices(self) -> list[Row]:
        head, vectors = self.head, self._embed(self.test)
        subsets = as_subsets(likeliest(vectors @ head.weight.T + head.bias, self._prompt.subsets.largest))
        tokens = self._embeddings.tokens(self._texts(self.test))
        operations = 2.0 * (count_parameters(self._encoder.folder) * tokens + head.weight.size)
        how = {"decoding": "argmax", "library": self._run.library}
        found = zip(self.test, subsets.tolist(), head.familiarity(vectors).tolist(), operations, strict=True)
        return [
            how | question.key | {"subset": subset, "familiarity": familiarity, "operations": cost}
            for question, subset, familiarity, cost in found
        ]
