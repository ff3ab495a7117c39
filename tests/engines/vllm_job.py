"""Run by vLLM's own Python: answers the pickled requests with each adapter, on one engine."""

import pickle
import sys
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.models.engines.cached import open_engine

if __name__ == "__main__":
    job, requests, adapters = pickle.loads(Path(sys.argv[1]).read_bytes())
    results = {}
    with open_engine(job.model, job.workspace, 4) as engine:
        for name, adapter in adapters.items():
            try:
                results[name] = engine.generate(requests, adapter)
            except UserError as error:
                results[name] = str(error)
        # Past the cache, and one at a time.
        results["alone"] = [reply for r in requests for _, reply in engine._backend.stream([r], None)]
    Path(sys.argv[2]).write_bytes(pickle.dumps(results))
