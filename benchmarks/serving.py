"""The server under load, beside RapidOCR behind the same web server. Needs `wrk` on PATH.

python -m benchmarks.serving [--large]

`--large` first fills the store with 1,000 models and 100,000 corrections, and times its routes.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import httpx
import psutil

import inkdigit
from inkdigit.server.store import Store
from inkdigit.server.store.database import now
from tests.server.material import digits, drawing
from tests.server.running import TOKEN, ServerProcess, wait_until

SECONDS, CONNECTIONS = 8, 16
MODELS, CORRECTIONS = 1_000, 100_000
WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("drawing.png", "rb"):read("*a")
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%f, %f, %f, %d]", summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


def load(folder, url, seconds):
    """Requests a second, median and 99th percentile in ms, and errors."""
    options = f"-t1 -c{CONNECTIONS} -d{seconds}s --timeout 10s -s post.lua".split()
    command = ["wrk", *options, "-H", f"Authorization: Bearer {TOKEN}", f"{url}/v1/read"]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return json.loads(output.splitlines()[-1])


def measure(label, folder, url, pid):
    load(folder, url, 2)
    before = megabytes(pid)
    rate, median, p99, errors = load(folder, url, SECONDS)
    memory = f"{before:.0f}, then {megabytes(pid):.0f}"
    print(f"| {label} | {rate:,.0f} | {median:.0f} | {p99:.0f} | {errors} | {memory} |", flush=True)


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def peer():
    """RapidOCR's recogniser alone, with no search for text, one thread for each request."""
    import anyio
    from fastapi import FastAPI, Request
    from rapidocr import RapidOCR

    settings = {"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    ocr, api = RapidOCR(params=settings), FastAPI()
    ocr(drawing(), use_det=False, use_cls=False)
    limiter = anyio.CapacityLimiter(psutil.cpu_count())

    def recognise(picture):
        return {"text": " ".join(ocr(picture, use_det=False, use_cls=False).txts)}

    @api.post("/v1/read")
    async def read(request: Request):
        return await anyio.to_thread.run_sync(recognise, await request.body(), limiter=limiter)

    return api


@contextmanager
def peer_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"-m uvicorn --factory benchmarks.serving:peer --log-level error --port {port}"
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.post(f"{url}/v1/read", content=drawing(), trust_env=False).is_success

    with subprocess.Popen([sys.executable, *options.split()]) as process:
        try:
            wait_until(answers)
            yield url, process.pid
        finally:
            process.terminate()


def fill(home):
    model = inkdigit.train(digits(5000), recipe="classic", epochs=1)
    with closing(Store(home)) as store:
        for number in range(MODELS):
            model.metrics["number"] = number
            store.models.add(f"model-{number}", model.to_bytes())
        pictures = [(digit, drawing(digit, shift)) for digit in "47" for shift in range(-25, 25)]
        with store.database.writing() as transaction:
            transaction.executemany(
                "INSERT INTO corrections VALUES (?, ?, ?, ?, ?)",
                (
                    (f"c{number}", text, f"writer {number % 30}", now(), picture)
                    for number, (text, picture) in enumerate(pictures * (CORRECTIONS // 100))
                ),
            )


def time_routes(client):
    routes = {
        "Status": client.status,
        "List every model": client.models,
        "Promote": lambda: client.promote("model-500"),
        "Roll back": client.roll_back,
        "Download a model": lambda: client.download("model-1"),
        "Delete a model": lambda: client.delete_model("model-2"),
        "Store a correction": lambda: client.correct(drawing(), "7"),
        "List the oldest 100 corrections": lambda: client.corrections(100, CORRECTIONS - 100),
        "Learn from the corrections": lambda: client.model_info(
            client.wait(client.learn().id).model
        ),
    }
    print(f"\n| With {MODELS:,} models and {CORRECTIONS:,} corrections | ms |\n|---|--:|")
    for label, call in routes.items():
        start = time.perf_counter()
        call()
        print(f"| {label} | {(time.perf_counter() - start) * 1e3:,.0f} |", flush=True)


def main(folder, large):
    (folder / "drawing.png").write_bytes(drawing())
    (folder / "post.lua").write_text(WRK_SCRIPT)
    if large:
        fill(folder / "home")
    print(
        f"| POST /v1/read, a 280 px drawing, {CONNECTIONS} connections | Requests a second ", end=""
    )
    print("| Median, ms | p99, ms | Errors | Memory, MB |\n|---|--:|--:|--:|--:|--:|")
    with ServerProcess(folder / "home") as server, server.client(folder / "cache") as client:
        assert server.http().post("/v1/read", content=drawing()).json()["text"] == "7"
        measure("inkdigit", folder, server.url, server.process.pid)
        job = client.submit(epochs=1000).id
        wait_until(lambda: client.job(job).progress)
        measure("inkdigit, while a job trains", folder, server.url, server.process.pid)
        client.wait(client.cancel(job).id)
        if find_spec("rapidocr"):
            with peer_server() as (url, pid):
                measure("RapidOCR behind FastAPI", folder, url, pid)
        if large:
            time_routes(client)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().large)
