"""Runs the golden studies in this process, each only as far as the outputs that are asked for."""

import json
import re
import sys
import zlib
from contextlib import chdir, contextmanager
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import servers
import studies
from golden import inputs
from golden.summaries import summarise


def answer(request):
    """Serves the data files, and is an endpoint whose reply changes with any change of its prompt."""
    if request.method == "GET":
        return 200, Path("data", Path(request.path).name).read_bytes()
    messages = json.loads(request.body)["messages"]
    drawn = zlib.crc32(json.dumps(messages, sort_keys=True).encode())
    if said := re.search("Say: (.*)", messages[-1]["content"]):
        return 200, servers.completion(said[1])
    if asked := re.search(r"What is (\d+) \+ 1", messages[-1]["content"]):
        return 200, servers.completion(str(int(asked[1]) + drawn % 2))
    return 200, servers.completion(["left", "right", "release", "wait", "pardon?"][drawn % 5])


@contextmanager
def golden_runs(folder):
    """Yields a function from an output, as `parts.yaml` names it, to its summary."""
    inputs.write_inputs(folder)
    with chdir(folder), servers.serve(answer) as url:

        @cache
        def plan(study):
            return studies.plan(inputs.config(study, server=url))

        def summary(output):
            planned = plan(output.partition("/")[0])
            paths = {path for job in planned.jobs.values() for path in job.outputs.values()}
            found = [path for path in paths if fnmatchcase(path, f"results/{output}")]
            assert len(found) == 1, f"the study has {len(found)} outputs that match {output}"
            studies.run_here(planned, *found)
            return summarise(Path(*found))

        try:
            yield summary
        finally:
            sys.modules.pop("own_code", None)
