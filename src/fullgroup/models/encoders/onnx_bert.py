"""BERT and RoBERTa in ONNX Runtime, straight from their weights' file.

Most small encoders are of this kind. On a CPU it answers sooner than transformers, and imports no torch.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from fullgroup.models.encoders.spec import Pooling, first_position, pool, read_json

_WORDS = "embeddings.word_embeddings.weight"


def is_plain_bert(folder: Path) -> bool:
    config = read_json(folder / "config.json")
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta", "camembert")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not (config.get("is_decoder") or config.get("auto_map") or config.get("quantization_config"))
        and (folder / "tokenizer.json").is_file()
        and _is_readable(folder / "model.safetensors")
    )


def _is_readable(file: Path) -> bool:
    """numpy has no bfloat16, and a graph holds at most 2 GB."""
    if not file.is_file() or file.stat().st_size > 2**30:
        return False
    with safe_open(file, "numpy") as weights:
        words = [name for name in list(weights.keys()) if name.endswith(_WORDS)]
        return len(words) == 1 and weights.get_slice(words[0]).get_dtype() in ("F32", "F16")


class OnnxBert:
    """It takes no padding, so the texts of one call are equally long."""

    pads, tokens_at_once = False, 1024

    def __init__(self, folder: Path, pooling: Pooling) -> None:
        import onnxruntime

        config, self._pooling = read_json(folder / "config.json"), pooling
        weights = _weights(folder / "model.safetensors")
        self._words = weights[_WORDS]
        positions = weights["embeddings.position_embeddings.weight"][first_position(config) :]
        self._positions = positions + weights["embeddings.token_type_embeddings.weight"][0]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph = _Graph(config, weights).serialized()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def embed(self, tokens: Sequence[Sequence[int]]) -> np.ndarray:
        ids = np.array(tokens)
        (hidden,) = self._session.run(None, {"input": self._words[ids] + self._positions[: ids.shape[1]]})
        return pool(hidden, list(map(len, tokens)), self._pooling)


def _threads() -> int:
    """As many as torch would take. Left alone, ONNX Runtime takes the machine's cores, and not the job's."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(given) if given.isdigit() and int(given) else min(cores, 8)


def _weights(file: Path) -> dict[str, np.ndarray]:
    """By today's names, and without the `bert.` of a model that has a head of its own."""
    with safe_open(file, "numpy") as stored:
        names = list(stored.keys())
        start = next(name for name in names if name.endswith(_WORDS)).removesuffix(_WORDS)
        return {
            name.removeprefix(start).replace(".gamma", ".weight").replace(".beta", ".bias"): np.asarray(
                stored.get_tensor(name), np.float32
            )
            for name in names
            if name.startswith(start)
        }


class _Graph:
    """From the sum of a text's word and position embeddings to its last hidden states."""

    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        from onnx import TensorProto, helper

        self._config, self._weights, self._helper = config, weights, helper
        given, found = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", "tokens", config["hidden_size"]])
            for name in ("input", "output")
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        empty = helper.make_graph([], "bert", [given], [found])
        self._model = helper.make_model(empty, opset_imports=opsets, ir_version=10)

    def serialized(self) -> bytes:
        hidden = self._norm("input", "embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{layer}")
        self._model.graph.node.append(self._helper.make_node("Identity", [hidden], ["output"]))
        return self._model.SerializeToString()

    def _layer(self, hidden: str, name: str) -> str:
        asked = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *asked, domain="com.microsoft", num_heads=heads)
        hidden = self._residual(hidden, attended, f"{name}.attention.output")
        wide = self._node("Gelu", self._linear(hidden, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self._residual(hidden, wide, f"{name}.output")

    def _residual(self, hidden: str, found: str, name: str) -> str:
        return self._norm(self._node("Add", self._linear(found, f"{name}.dense"), hidden), name)

    def _linear(self, hidden: str, name: str) -> str:
        product = self._node("MatMul", hidden, self._weight(f"{name}.weight"))
        return self._node("Add", product, self._weight(f"{name}.bias"))

    def _norm(self, hidden: str, name: str) -> str:
        scale, shift = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node("LayerNormalization", hidden, scale, shift, epsilon=epsilon)

    def _weight(self, name: str) -> str:
        from onnx.numpy_helper import from_array

        self._model.graph.initializer.append(from_array(self._weights[name].T, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._model.graph.node)}"
        self._model.graph.node.append(self._helper.make_node(operator, inputs, [output], **attributes))
        return output
