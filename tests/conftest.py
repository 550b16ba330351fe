import os
from pathlib import Path

import pytest

DATA_VARIABLE = "ROMCLEVR_TEST_DATA"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data (YCB, other scans, CLEVR, WordNet) that some tests read."""
    if folder := os.environ.get(DATA_VARIABLE):
        return Path(folder).resolve()
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"{DATA_VARIABLE} does not name the folder of public test data")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps tests out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROMCLEVR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def starter_dataset(private_cache, tmp_path_factory):
    """A small finished dataset with images, questions and a gallery. Copy it before changing it."""
    from romclevr import generate, load_config

    config = load_config(overrides={"render": {"resolution": 96, "quality": "draft"}})
    return generate(tmp_path_factory.mktemp("starter") / "dataset", config=config, scenes=14)
