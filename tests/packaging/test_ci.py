import os
import shutil
import subprocess

import psutil

from studies import REPO

SCRIPTS = {
    # A build whose compiler outlives its shell, and checks that fail once that compiler runs.
    "shared/tools/vllm-cpu": 'sleep 600 >/dev/null 2>&1 & echo $! > "$1.pid"; mv "$1.pid" "$1"; wait',
    "bin/make": 'until [ -e "$FULLGROUP_VLLM_ENV" ]; do sleep 0.01; done; exit 3',
    "bin/dpkg": "exit 1",
    "bin/apt-get": 'echo "$@"',
}


def test_ci_installs_the_browser_and_a_failure_ends_the_build(tmp_path):
    for name, script in SCRIPTS.items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    run = shutil.copytree(REPO / ".ci", tmp_path / "repo/.ci") / "run"
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "FULLGROUP_VLLM_ENV": str(tmp_path / "compiler")}
    done = subprocess.run([run], env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 3
    assert "chromium" in done.stdout.split()
    compiler = int((tmp_path / "compiler").read_text())
    alive = [p for p in psutil.process_iter(["status"]) if p.pid == compiler and p.info["status"] != "zombie"]
    assert not psutil.wait_procs(alive, timeout=60)[1]
