import pytest

import routing
import studies


@pytest.fixture(scope="session")
def routers(tmp_path_factory, tiny_model):
    """A finished study, with an arm that generates its choice and one that does not."""
    folder = tmp_path_factory.mktemp("routing")
    config = routing.study(
        folder, tiny_model, router={"decoding": ["free"]}, paper={"policy": "mean", "steps": 30}
    )
    plan = studies.plan(config | {"folders": {"results": str(folder / "results")}})
    studies.run_here(plan, *(f"{plan.root}/adapters/{arm}/seed0" for arm in ("router", "paper")))
    return plan


@pytest.fixture
def adapter(routers):
    return f"{routers.root}/adapters/router/seed0"
