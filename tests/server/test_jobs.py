import numpy as np
import pytest

import inkdigit
from inkdigit import InkdigitError
from inkdigit.client import Refused
from inkdigit.server.store.jobs import MAX_QUEUE
from tests.server.material import digits, drawing
from tests.server.running import wait_until

ENDLESS = {"recipe": "mlp", "epochs": 1000}


def test_a_job_gives_what_training_here_gives(client, guest, dataset):
    job = guest.submit(dataset=dataset, recipe="mlp", hidden=[32], epochs=3, seed=5, name="default")
    *_, job = guest.watch(job.id)
    assert (job.state, job.model, job.progress.fraction) == ("done", "default-2", 1)
    assert [point.epoch for point in job.curve if point.epoch_done] == [1, 2, 3]
    assert client.status().promoted.name == "default"

    data, test = digits(1000).split(0.1, seed=5)
    local = inkdigit.train(data, test=test, recipe="mlp", hidden=[32], epochs=3, seed=5)
    assert np.array_equal(guest.model(job.model).scores(test.images), local.scores(test.images))

    evaluation = guest.evaluation(job.id)
    assert evaluation.confusion == inkdigit.evaluate(local, test).confusion.tolist()
    assert evaluation.accuracy == pytest.approx(
        guest.model_info(job.model).metrics["test_accuracy"]
    )
    worst = guest.mistakes(job.id)[0]
    row, column = map(evaluation.classes.index, (worst.truth, worst.answer))
    cell = guest.mistakes(job.id, worst.truth, worst.answer)
    assert len(cell) == evaluation.confusion[row][column]
    assert worst.picture.startswith(b"\x89PNG")


def test_the_queue_runs_in_order_and_has_an_end(client, guest, server):
    first = client.submit(**ENDLESS).id
    waiting = [guest.submit(**ENDLESS).id for _ in range(MAX_QUEUE - 1)]
    with pytest.raises(Refused, match="queue is full"):
        guest.submit()
    with pytest.raises(Refused, match="guest may not"):
        guest.cancel(first)
    wait_until(lambda: client.job(first).progress)
    assert {guest.cancel(job).state for job in waiting} == {"cancelled"}
    assert client.cancel(first).state == "stopping"
    assert client.wait(first).state == "cancelled"
    assert list((server.home / "jobs" / str(first)).iterdir())
    client.delete_job(first)
    assert not (server.home / "jobs" / str(first)).exists()


def test_a_cancelled_job_goes_on_where_it_stopped(client):
    id = client.submit(**ENDLESS).id
    wait_until(lambda: (progress := client.job(id).progress) and progress.epoch > 2)
    client.cancel(id)
    stopped = client.wait(id).progress
    client.resume(id)
    resumed = next(job for job in client.watch(id) if job.progress != stopped)
    client.cancel(id)
    assert resumed.progress.fraction >= stopped.fraction
    assert client.wait(id).state == "cancelled"


def test_a_failure_is_told_in_plain_words(client, dataset):
    job = client.wait(client.submit(dataset=dataset, recipe="mlp", rate=1e9).id)
    assert (job.state, job.model) == ("failed", None)
    assert "rate" in job.error


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"recipe": "pyproject.toml"}, "no such recipe"),
        ({"recipe": {"layers": "many"}}, "layers must be"),
        ({"recipe": "mlp", "hidden": [10**6]}, "weights"),
        ({"recipe": "mlp", "epochs": 10**9}, "epochs"),
        ({"rate": -1}, "rate"),
        ({"dataset": "token"}, "no such data set"),
        ({"start": "nobody"}, "no such model"),
        ({"corrections": True, "writer": "nobody"}, "no corrections"),
        ({"epoch": 3}, "epoch"),
    ],
)
def test_a_bad_job_is_refused_at_once(client, fields, message):
    before = client.jobs(1)
    with pytest.raises(InkdigitError, match=message):
        client.submit(**fields)
    assert client.jobs(1) == before


def test_learning_from_corrections(client, guest, digit_model):
    client.promote(client.push(digit_model, "pupil").name)
    for shift in range(-10, 10):  # this writer's 9 looks like anyone else's 4
        guest.correct(drawing("4", shift), "9", writer="Grace")
    guest.correct(drawing("7", 3), "77", writer="Grace")  # no use to a reader of single digits
    job = guest.wait(guest.learn(writer="Grace").id)
    assert job.error is None
    metrics = guest.model_info(job.model).metrics
    assert {"before", "after"} <= metrics.keys()
    assert guest.read(drawing("4", 20)).text == "4"  # nothing is promoted unasked
    assert guest.read(drawing("4", 20), job.model).text == "9"
    assert guest.read(drawing("7"), job.model).text == "7"
