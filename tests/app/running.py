"""A real `inkdigit app` process and a real browser, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.server.running import TOKEN

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def find_browser():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def launched_browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET)
        yield browser
        browser.close()


class AppProcess:
    """Keeps its port when it is started again. `link` is the one that it printed."""

    def __init__(self, home, *options, token=TOKEN):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.log = home.with_name(f"{home.name}-{port}.log")
        self._command = [sys.executable, "-m", "inkdigit", "app", "--no-browser", *options]
        self._command += ["--port", str(port)]
        self._environment = os.environ | {"INKDIGIT_HOME": str(home), "INKDIGIT_TOKEN": token}
        self._environment.pop("PYTEST_CURRENT_TEST", None)  # NiceGUI would take it for a test

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        with self.process.stdout as output:
            self.link = output.readline().removeprefix("Open ").strip()
        assert self.link, self.log.read_text()
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()
