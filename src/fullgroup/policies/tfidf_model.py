"""A linear model from a prompt's word and character n-grams to each entry's worth.

It needs only scikit-learn and safetensors, since an export carries this file. As a program it reads one
prompt a line, and prints each one's choice as JSON.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer

WORDS, WEIGHTS = "tfidf.json", "tfidf.safetensors"


def vectorizers(**options: Any) -> list[Any]:
    shared = {"sublinear_tf": True, "dtype": np.float32, **options}
    return [
        TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    ]


@dataclass
class TfidfModel:
    vectorizers: list[Any]
    entries: list[str] | None
    """Each has a column of weights, and a last column is for any other. None: one column scores pairs."""
    skipped: dict[str, Any] | None
    """A first message that all prompts have, which would only dilute their own words."""
    weights: Any = None
    bias: Any = None
    scale: float = 1.0
    """A difference in worth that makes one entry e times as likely as another."""

    def text(self, prompt: Any) -> str:
        if isinstance(prompt, str):
            return prompt
        messages = prompt[1:] if prompt[:-1][:1] == [self.skipped] else prompt
        return "\n".join(str(one.get("content") or one.get("tool_calls") or "") for one in messages)

    def ngrams(self, texts: Sequence[Any]) -> Any:
        return sparse.hstack([one.transform(list(map(self.text, texts))) for one in self.vectorizers], "csr")

    def features(self, prompts: Any, menus: Sequence[Sequence[str]]) -> Any:
        """From the prompts' n-grams. Of a pair: the candidate's, those that its prompt has too, their sum."""
        if self.entries is not None:
            return prompts
        own = self.ngrams([text for menu in menus for text in menu])
        common = own.multiply(prompts[np.repeat(np.arange(len(menus)), list(map(len, menus)))])
        return sparse.hstack([own, common, sparse.csr_matrix(common.sum(axis=1))], format="csr")

    def worth(self, features: Any, menus: Sequence[Sequence[str]]) -> list[np.ndarray]:
        predicted = features @ self.weights + self.bias
        if self.entries is None:
            return np.split(predicted[:, 0], np.cumsum(list(map(len, menus)))[:-1])
        place = {text: column for column, text in enumerate(self.entries)}
        return [own[[place.get(t, -1) for t in menu]] for own, menu in zip(predicted, menus, strict=True)]

    def log_q(self, ngrams: Any, menus: Sequence[Sequence[str]]) -> list[np.ndarray]:
        worth = self.worth(self.features(ngrams, menus), menus)
        return [log_softmax(own.astype(float) / self.scale) for own in worth]

    def write(self, folder: Path) -> None:
        words = [one.get_feature_names_out().tolist() for one in self.vectorizers]
        about = {"entries": self.entries, "skipped": self.skipped, "scale": self.scale, "ngrams": words}
        (folder / WORDS).write_text(json.dumps(about))
        arrays = {f"idf{at}": one.idf_ for at, one in enumerate(self.vectorizers)}
        arrays |= {"weights": self.weights, "bias": self.bias}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / WEIGHTS)
        (folder / WEIGHTS).chmod((folder / WORDS).stat().st_mode)  # safetensors leaves it to its owner alone

    @classmethod
    def read(cls, folder: Path) -> Self:
        about, arrays, made = (
            json.loads((folder / WORDS).read_text()),
            load_file(folder / WEIGHTS),
            vectorizers(),
        )
        for at, (one, words) in enumerate(zip(made, about.pop("ngrams"), strict=True)):
            one.vocabulary, one.idf_ = words, arrays[f"idf{at}"]
        return cls(made, weights=arrays["weights"], bias=arrays["bias"], **about)


def main(folder: Path) -> None:
    model, saved = TfidfModel.read(folder), json.loads((folder / "fullgroup.json").read_bytes())
    system = saved["asking"]["system"]
    if not (menu := sys.argv[1:] or saved["asking"]["candidates"]):
        sys.exit("This policy was not trained on one menu, so give the candidates as arguments.")
    for line in sys.stdin:
        prompt = [*filter(None, [system]), {"role": "user", "content": line}]
        (log_q,) = model.log_q(model.ngrams([prompt]), [menu])
        best = np.exp(log_softmax(log_q / saved.get("calibration", 1)).max())
        print(json.dumps({"choice": menu[log_q.argmax()], "probability": best}), flush=True)


if __name__ == "__main__":
    main(Path(__file__).parent)
