"""A study of many tools. A question names the one that it needs, and the reasoner is an endpoint."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

import servers
from task_files import save

TOOLS = """
def echo(question, number, speaks):
    needed = int(question.split()[0][1:])
    return f"{number}" if (number - needed) % 14 < speaks else None
"""
NEEDED = (0, 5, 13)


@contextmanager
def study(model, asked, tools=14, speaks=14):
    """A tool that speaks gives its number. The reply is right with the needed one, and few more."""
    sys.modules.pop("echoes", None)
    Path("echoes.py").write_text(TOOLS)
    splits = ["train"] * 8 + ["dev"] * 2 + ["test"] * 2
    rows = [
        [f"t{needed} {word * 3}{at}", needed, split]
        for needed, word in zip(NEEDED, ("left ", "wait ", "ACGT "), strict=True)
        for at, split in enumerate(splits)
    ]
    save("q.csv", [["question", "answer", "split"], *rows])

    def answer(request):
        prompt = json.loads(request.body)["messages"][-1]["content"]
        heard, needed = [line.split()[-1] for line in prompt.splitlines()[2:]], prompt.split()[0][1:]
        if prompt.startswith("t"):
            asked.append(prompt)
        return 200, servers.completion(needed if needed in heard and len(heard) < 5 else "unknown")

    own = {
        f"tool{number:02}": {"function": "echoes:echo", "settings": {"number": number, "speaks": speaks}}
        for number in range(tools)
    }
    with servers.serve(answer) as url:
        yield {
            "models": {"tiny": {"source": str(model)}, "far": {"source": "x", "endpoint": {"base_url": url}}},
            "selection": {
                "suites": {"s": {"source": "q.csv"}},
                "tools": {"own": own},
                "reasoners": {"far": {"model": "far"}},
            },
        }
