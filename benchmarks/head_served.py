"""How often an exported head of CLINC150 chooses on dev what `Policy` does, outside fullgroup."""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import httpx
import numpy as np
from sentence_transformers import SentenceTransformer

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fullgroup import Policy
from fullgroup.policies.export import export
from real_vllm import VLLM, serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with clinc150/")
    parser.add_argument("head", type=Path, help="from `head_scores.py clinc150`")
    parser.add_argument("--every", type=int, default=1, help="take only every nth request")
    args = parser.parse_args()
    texts = [text for text, _ in json.loads((args.data / "clinc150/data_full.json").read_text())["val"]]
    texts = texts[:: args.every]
    chosen = Policy.from_pretrained(args.head).choose(texts)
    with tempfile.TemporaryDirectory() as scratch:
        command = shlex.split(export(args.head, folder := Path(scratch, "head"), merge=True))
        entries = json.loads((folder / "head.json").read_text())["entries"]

        def show(name: str, logits: np.ndarray) -> None:
            same = fmean(entries[at] == own for at, own in zip(logits.argmax(1), chosen, strict=True))
            print(f"{name}: {same:.4f} of {len(texts)} dev requests", flush=True)

        if (VLLM / "env").exists():
            with serving(Path(scratch, "log"), *command[2:]) as url:
                request = {"model": "policy", "input": texts, "truncate_prompt_tokens": -1}
                reply = httpx.post(f"{url}/v1/embeddings", json=request, timeout=None).raise_for_status()
            show("vLLM", np.array([one["embedding"] for one in reply.json()["data"]]))
        show("sentence-transformers", SentenceTransformer(str(folder)).encode(texts))


if __name__ == "__main__":
    main()
