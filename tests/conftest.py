import os
from pathlib import Path

import pytest
from hypothesis import settings

import facelib as fl

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of face sets that may not be redistributed."""
    if not os.environ.get("FACELIB_DATA"):
        pytest.skip("FACELIB_DATA does not name the folder of outside face sets")
    return Path(os.environ["FACELIB_DATA"])


@pytest.fixture(scope="session")
def orl():
    return fl.load_orl()


@pytest.fixture(scope="session")
def small():
    """Eight people at 14 x 12 pixels: real faces on which any model fits in milliseconds."""
    return fl.load_orl(size=(14, 12))[:80]
