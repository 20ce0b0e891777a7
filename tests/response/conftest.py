import pytest

import dynnetkit as dnk
from dynnetkit.core.results import quietly


@pytest.fixture(autouse=True)
def _cautions_stay_in_results():
    with quietly():
        yield


@pytest.fixture(scope="session")
def study():
    return dnk.simulate.response(genes=1200)
