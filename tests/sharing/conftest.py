import pytest

from playground.hosting.secrets import REMEMBERED
from tests.driving_own import own  # noqa: F401
from tests.fixtures.own.projects import write  # noqa: F401


@pytest.fixture(autouse=True)
def _a_process_that_knows_no_secret_yet():
    REMEMBERED.clear()
    yield
    REMEMBERED.clear()
