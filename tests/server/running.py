"""A real `inkdigit serve` process on loopback, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time

import httpx

from inkdigit.client import Client

TOKEN, GUEST_TOKEN = "the-owner's-token", "the-guest's-token"


def wait_until(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class ServerProcess:
    """Keeps its port when it is started again. What it prints goes to `log`."""

    token, guest_token = TOKEN, GUEST_TOKEN

    def __init__(self, home, *options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.home, self.options = home, options
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home.with_name(f"{home.name}-{self.port}.log")
        self.environment = {"INKDIGIT_TOKEN": TOKEN, "INKDIGIT_GUEST_TOKEN": GUEST_TOKEN}
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        assert "Traceback" not in (log := self.log.read_text()), log

    def start(self, wait=True):
        command = [sys.executable, "-m", "inkdigit", "serve", "--port", str(self.port)]
        environment = os.environ | self.environment | {"INKDIGIT_HOME": str(self.home)}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen([*command, *self.options], env=environment, stderr=log)
        if wait:
            self.wait()
        return self

    def wait(self):
        wait_until(self._listening)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self, cache, token=TOKEN):
        return Client(self.url, token, cache)

    def http(self, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def _listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", self.port)):
                return False
        if self.url.startswith("http:"):
            with self.http() as http:
                http.get("/healthz").raise_for_status()
        return True
