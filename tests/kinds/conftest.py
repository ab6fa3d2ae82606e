import pytest

from tests.kinds.rig import Rig


@pytest.fixture
def rig(cloud):
    return Rig(cloud)
