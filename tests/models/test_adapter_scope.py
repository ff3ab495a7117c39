import peft
import pytest
import torch

import tiny
from fullgroup import score_candidates
from fullgroup.errors import UserError
from fullgroup.models.scoring.probe import longest_packable
from plain_scores import gradient

VIRTUAL = {"task_type": "CAUSAL_LM", "num_virtual_tokens": 5}
ALORA = {"task_type": "CAUSAL_LM", "alora_invocation_tokens": [7, 8]}
CONFIGS = {
    "prompt tuning": lambda: peft.PromptTuningConfig(**VIRTUAL),
    "p-tuning": lambda: peft.PromptEncoderConfig(encoder_hidden_size=8, **VIRTUAL),
    "prefix tuning": lambda: peft.PrefixTuningConfig(**VIRTUAL),
    "alora": lambda: peft.LoraConfig(target_modules=["q_proj", "v_proj", "lm_head"], **ALORA),
    "lily": lambda: peft.LilyConfig(target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"),
}
# The invocation is in a prompt, in a reply, at a reply's very end, and nowhere.
BATCH = [
    ([1, 7, 8, 2, 3, 4], [[5, 6], [9, 6], [5, 7, 8, 9]]),
    ([1, 2, 3], [[7, 8], [4, 5], [6]]),
]


def train_a_little(model):
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data += 0.1 * torch.randn_like(parameter)
    return model


def ordinary(model):
    def score(prompt, reply):
        logits = model(input_ids=torch.tensor([prompt + reply])).logits[0, -len(reply) - 1 : -1]
        return logits.log_softmax(-1)[range(len(reply)), reply].sum()

    return torch.stack([score(prompt, reply) for prompt, menu in BATCH for reply in menu])


def scored(model, budget=None):
    return torch.cat(score_candidates(model, *zip(*BATCH, strict=True), budget))


@pytest.mark.parametrize("name", CONFIGS)
def test_scores_and_gradients_are_an_ordinary_passes(name):
    base = tiny.model()
    assert longest_packable(base)
    model = peft.get_peft_model(base, CONFIGS[name]()).eval()
    scored(model)
    expected = ordinary(train_a_little(model))
    pull = gradient(model, expected)
    for budget, checkpointing in ((1024, False), (2, False), (2, True)):
        if checkpointing:
            model.train().gradient_checkpointing_enable()
        scores = scored(model, budget)
        torch.testing.assert_close(scores, expected, atol=1e-4, rtol=0)
        assert (gradient(model, scores) - pull).norm() < 1e-4 * pull.norm()
    assert model.training and all(layer.gradient_checkpointing for layer in base.model.layers)


def test_the_verdict_follows_the_adapters():
    base = tiny.model()
    peft.get_peft_model(base, CONFIGS["prompt tuning"]())
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM")).eval()
    assert longest_packable(model)
    model.add_adapter("late", CONFIGS["alora"]())
    model.set_adapter("late")
    torch.testing.assert_close(scored(train_a_little(model)), ordinary(model), atol=1e-4, rtol=0)
    model.set_adapter("default")
    model.delete_adapter("late")
    assert longest_packable(model)


def test_virtual_tokens_count_towards_the_context():
    model = peft.get_peft_model(tiny.model(max_position_embeddings=8), CONFIGS["prompt tuning"]())
    with pytest.raises(UserError, match="take 9 tokens"):
        score_candidates(model, [[1, 2, 3]], [[[4]]])
