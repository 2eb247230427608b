import pytest

from inkdigit.nn import trainer


@pytest.fixture
def threads_for_any_work(monkeypatch):
    """Make trainers use all the threads they are given, even on tiny networks."""
    monkeypatch.setattr(trainer, "_WORK_FOR_A_THREAD", 1)
    monkeypatch.setattr(trainer, "_USES_OF_A_WEIGHT", 0)
