"""docs/deploy.md, step by step: from a CSV file to a request that the real vLLM answers."""

import shlex

import pytest
from openai import OpenAI

import routing
import studies
from fullgroup import Policy
from fullgroup.cli.main import main
from real_vllm import needs_vllm, serving

pytestmark = needs_vllm


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("a study")
    studies.snakemake(folder, routing.study(folder, tiny_model), "results/routing/adapters/router/seed0")
    return folder


@pytest.mark.parametrize("form", ["merged", "adapter"])
def test_the_server_returns_the_choice_masked_and_unmasked(study, monkeypatch, capsys, form):
    monkeypatch.chdir(study)
    assert main(["export", "results/routing/adapters/router/seed0", form, "--format", form]) == 0
    command = shlex.split(capsys.readouterr().out.splitlines()[-1])
    policy, texts = Policy.from_pretrained("results/routing/adapters/router/seed0"), dict(routing.requests())
    with serving(study / "server.log", *command[2:]) as url:
        client = OpenAI(base_url=f"{url}/v1", api_key="none")

        def ask(text, **extra):
            messages = [{"role": "user", "content": text}]
            reply = client.chat.completions.create(model="policy", messages=messages, extra_body=extra)
            return reply.choices[0].message.content

        unmasked = [ask(text) for text in texts]
        masked = [ask(text, structured_outputs={"choice": policy.candidates}) for text in texts]
        assert ask("human tool", structured_outputs={"choice": ["right"]}) == "right"
    assert unmasked == masked == policy.choose(list(texts)) == [routing.MENU[best] for best in texts.values()]
