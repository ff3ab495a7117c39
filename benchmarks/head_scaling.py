"""From a file of 15,000 or 150,000 requests with 150 labels to a tested head, on a tiny encoder."""

import csv
import json
import random
import tempfile
from contextlib import chdir
from pathlib import Path

from transformers import BertConfig, BertModel, BertTokenizer

from head_jobs import parser, run_study


def save_encoder(folder: Path, words: list[str]) -> None:
    """No layers, so that it costs nothing, but as wide as MiniLM, so that the embeddings are as large."""
    vocabulary = {word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    BertModel(BertConfig(vocab_size=len(vocabulary), hidden_size=384, num_hidden_layers=0)).save_pretrained(
        folder
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="a folder with clinc150/")
    rows = json.loads((arguments.parse_args().data / "clinc150/data_full.json").read_text())["train"]
    words, rng, totals = sorted({word for text, _ in rows for word in text.split()}), random.Random(0), []
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        save_encoder(Path("encoder"), words)
        for copies in (1, 10):
            with Path(f"{copies}.csv").open("w", newline="") as file:
                varied = ([f"{text} {rng.choice(words)}", label] for text, label in rows * copies)
                csv.writer(file).writerows([["prompt", "label"], *varied])
            spent = run_study(
                f"x{copies}", {"path": f"{copies}.csv"}, {}, "train_head", encoder="./encoder"
            ).values()
            totals.append(sum(own.seconds for own in spent))
            peak = max(own.gigabytes for own in spent)
            print(f"{copies * len(rows):,} rows: {totals[-1]:.0f} s, {peak:.2f} GB")
    print(f"{totals[1] / totals[0]:.1f} times the time")


if __name__ == "__main__":
    main()
