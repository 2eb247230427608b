import subprocess
import sys

import pytest
from PIL import Image

import inkdigit
from tests.data.writing import digits


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    """A folder under a relative name, which means nothing to workers that run elsewhere."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "scans").mkdir()
    images = [Image.fromarray(255 - ink).resize((84, 84)) for ink in digits(400).images]
    for index, image in enumerate(images):
        image.save(folder / f"{index}.png")
    images[0].save(folder / "stack.pdf", save_all=True, append_images=images[1:3])
    (folder / "broken.png").write_bytes(b"not a picture")
    return "scans"


def test_a_cluster_that_loses_a_worker_reads_as_this_machine_does(
    pictures, digit_model, dask, cluster
):
    remote = []
    for page in inkdigit.read_all(pictures, digit_model, executor=cluster):
        remote.append(page.to_dict())
        if len(remote) == 60:
            dask.kill_worker()
    assert remote == [page.to_dict() for page in inkdigit.read_all(pictures, digit_model)]
    assert len(remote) == 404
    assert (digits(400).labels == [page["text"] for page in remote[:400]]).mean() > 0.9


def test_the_command_gives_the_same_with_a_scheduler(pictures, dask):
    command = [sys.executable, "-m", "inkdigit", "read", pictures, "--format", "json"]
    local, remote = (
        subprocess.run(command + more, capture_output=True, text=True)
        for more in ([], ["--scheduler", dask.address])
    )
    assert (remote.returncode, remote.stdout) == (local.returncode, local.stdout)
    assert (remote.returncode, remote.stdout.count("\n")) == (1, 404)
