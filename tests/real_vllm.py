"""Runs the real vLLM, in the CPU build that FULLGROUP_VLLM_ENV names."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

import studies
from cluster_runs import wait_until

VLLM = Path(os.environ.get("FULLGROUP_VLLM_ENV", "unset"))
needs_vllm = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (VLLM / "env").exists(),
        reason="needs FULLGROUP_VLLM_ENV: a folder built by ../shared/tools/vllm-cpu",
    ),
]


def in_vllm(*arguments):
    """Without torch.compile, which would spend minutes on the sampler of a tiny model."""
    script = 'source "$0/env"; TORCHDYNAMO_DISABLE=1 PYTHONPATH="$1" exec "$0/venv/bin/python" "${@:2}"'
    return ["bash", "-c", script, VLLM, f"{studies.REPO}/src:.", *arguments]


@contextmanager
def serving(log, *arguments, cache_bytes=2**27):
    """`vllm serve` with these arguments, and those that the CPU build needs. Gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --dtype float32 --enforce-eager"
    options += f" --kv-cache-memory-bytes {cache_bytes}"
    command, url = (
        in_vllm(VLLM / "venv/bin/vllm", "serve", *arguments, *options.split()),
        f"http://127.0.0.1:{port}",
    )

    def is_up():
        assert process.poll() is None, log.read_text()[-5000:]
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, start_new_session=True) as process,
    ):
        try:
            wait_until(is_up, 600)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
