import os
import platform
import subprocess
import sys

import pytest

# Prints the pages faulted in by the last of five rounds of allocating 64 MB and freeing it.
ROUNDS = """
import resource
from fullgroup.models.scoring.heap import keep_freed_memory
keep_freed_memory()
for _ in range(5):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    blocks = [b"x" * 2**20 for _ in range(64)]
    del blocks
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
def test_freed_memory_is_reused_unless_the_user_chose_otherwise():
    ours, theirs = (
        int(subprocess.check_output([sys.executable, "-c", ROUNDS], env=os.environ | chosen))
        for chosen in ({}, {"MALLOC_TRIM_THRESHOLD_": "131072"})
    )
    assert ours * 10 < theirs
