from pathlib import Path

import pytest

from inkdigit.data.synthesis import Stock


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def stock():
    return Stock.bundled("test", digits=500)
