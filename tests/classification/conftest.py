import shutil

import pytest


@pytest.fixture(scope="session")
def examples(repository):
    return repository / "data" / "sonar"


@pytest.fixture
def photos(examples, tmp_path):
    """A folder that holds a ship, a plane and a body."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for name in "ship", "plane", "human":
        shutil.copyfile(examples / f"{name}-1.png", folder / f"{name}.png")
    return folder
