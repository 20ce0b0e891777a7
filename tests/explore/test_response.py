import numpy as np
import pytest

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from dynnetkit.explore._response.explorer import ResponseExplorer


@pytest.fixture(scope="module")
def example():
    return ResponseExplorer.example()


def test_every_view_can_be_made_and_the_script_gives_the_same_result(example):
    explorer = dnk.explore.response(**example, regulator="late", time=4.0)
    for view in explorer.views:
        view.make(*map(explorer.value, view.inputs))
    assert "LATE" in explorer.content("Table: Regulators of branches")["Regulator"].tolist()
    assert any("Targets of" in name for name in explorer.content("Table: Modules")["Name"])
    explorer.control = ""
    names = {"dnk": dnk, **example}
    with quietly():
        exec(explorer.code(), names)
    np.testing.assert_array_equal(names["result"].fdr, explorer.result.fdr)
    assert explorer.result.log_fold_change.contrast == "in treated against the first time"


def test_without_regulators_the_modules_can_still_be_sent_on(example):
    explorer = dnk.explore.response(example["course"], most_variable=500)
    assert explorer.small_course().gene[0] == "turquoise"
    explorer.summary = "regulators"
    with pytest.raises(dnk.InputError, match="needs regulators"):
        explorer.small_course()
