import pytest

from hybrid.training.adaptation import fitting, rehearsal


@pytest.fixture(autouse=True)
def brief_learning(monkeypatch):
    """Fewer scenes and steps than a user gets, so that the tests are quick."""
    monkeypatch.setattr(rehearsal, "SCENES", 24)
    monkeypatch.setattr(fitting, "STEPS", 45)
    monkeypatch.setattr(fitting, "MAP_RATE", 2 * fitting.MAP_RATE)
