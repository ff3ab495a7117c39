"""How often an exported banking adapter, served by the real vLLM, replies with what `Policy` chooses."""

import argparse
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

from openai import OpenAI

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fullgroup import Policy
from fullgroup.policies.export import export
from intent_tasks import banking
from real_vllm import serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with clinc150/")
    parser.add_argument("adapter", type=Path, help="from `staying.py --tasks banking --keep`")
    args = parser.parse_args()
    texts = [row["prompt"][-1]["content"] for row in banking(args.data).dev]
    policy = Policy.from_pretrained(args.adapter)
    chosen = policy.choose(texts)
    with tempfile.TemporaryDirectory() as scratch:
        command = shlex.split(export(args.adapter, Path(scratch, "merged"), merge=True))
        with (
            serving(Path(scratch, "log"), *command[2:], cache_bytes=2**30) as url,
            ThreadPoolExecutor(16) as pool,
        ):
            client = OpenAI(base_url=f"{url}/v1", api_key="none")

            def ask(text: str, extra: dict[str, Any]) -> str | None:
                messages: Any = [{"role": "user", "content": text}]
                reply = client.chat.completions.create(model="policy", messages=messages, extra_body=extra)
                return reply.choices[0].message.content

            for name, extra in (
                ("unmasked", {}),
                ("masked", {"structured_outputs": {"choice": policy.candidates}}),
            ):
                replies = list(pool.map(ask, texts, [extra] * len(texts)))
                agreement = fmean(reply == best for reply, best in zip(replies, chosen, strict=True))
                print(f"{name}: {agreement:.3f} of {len(texts)} dev requests", flush=True)


if __name__ == "__main__":
    main()
