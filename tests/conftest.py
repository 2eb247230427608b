import signal

import pytest

import inkdigit

# A shell's background jobs are born ignoring Ctrl-C, as would be every process that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def digit_model():
    """A small CNN that classifies single digits."""
    return inkdigit.train(epochs=1)


@pytest.fixture(scope="session")
def digit_model_file(digit_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "digits.safetensors"
    digit_model.save(path)
    return path
