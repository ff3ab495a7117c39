import pytest


@pytest.fixture
def asked():
    """Where a test's reasoner notes what it was sent."""
    return []
