"""The command line's fixtures, and an account with something to import."""

import pytest

from tests.cli.conftest import cli, offline  # noqa: F401
from tests.importing.account import Account


@pytest.fixture
def aws(cloud):
    return Account(cloud)


@pytest.fixture
def undrift(offline, cloud):  # noqa: F811
    """The command line where there is no deployment, as an import needs none."""
    return offline
