import os
from pathlib import Path

import hypothesis
import pytest
import skimage.data

import retivas

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("RETIVAS_DATA"):
        pytest.skip("RETIVAS_DATA does not name the public data")
    return Path(os.environ["RETIVAS_DATA"]).resolve()


@pytest.fixture(scope="session")
def retina():
    return skimage.data.retina()


@pytest.fixture(scope="session")
def retina_analysis(retina):
    return retivas.analyze(retina)
