import pytest

from numeric.balls import precision


@pytest.fixture(autouse=True)
def _working_precision():
    with precision(64):
        yield
