from pathlib import Path

import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def cases():
    """Small made-up files, laid out as real tools write them."""
    return Path(__file__).parent / "cases"
