"""Every public function has a complete numpydoc docstring, and nothing else is public."""

import inspect
import re
from operator import attrgetter

import pytest
from numpydoc.validate import validate

import dynnetkit as dnk
from tests.format1 import examples

FAMILIES = [name for name in dnk.__all__ if inspect.ismodule(getattr(dnk, name))]
PUBLIC = [name for name in dnk.__all__ if name not in FAMILIES]
PUBLIC += [f"{family}.{name}" for family in FAMILIES for name in dir(getattr(dnk, family))]
# The summary starts on the first line, and a longer description and See Also are optional.
NOT_REQUIRED = {"GL01", "ES01", "SA01"}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented(name):
    member = attrgetter(name)(dnk)
    assert callable(member), "dir() must show no internal module"
    errors = validate(f"{member.__module__}.{member.__name__}")["errors"]
    assert [error for error in errors if error[0] not in NOT_REQUIRED] == []


def test_every_returned_variable_is_documented():
    for result in examples.results().values():
        if "method" in result.attrs:
            returns = inspect.getdoc(attrgetter(result.method)(dnk)).partition("Returns\n")[2]
            named = re.findall(r"``(\w+)", returns.partition("Examples\n")[0])
            assert set(result.data_vars) - set(named) == set(), result.method
