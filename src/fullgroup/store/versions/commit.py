"""The git commit that this copy of fullgroup is from."""

import json
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution

from fullgroup.locations import SHIPPED


@cache
def git_commit() -> str | None:
    """A checkout's, or the one that pip installed from. A repository around an installed copy is not ours."""
    if (SHIPPED / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(SHIPPED), "rev-parse", "HEAD"]
            return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    origin = json.loads(distribution("fullgroup").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
