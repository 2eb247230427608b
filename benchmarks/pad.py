"""From lifting the pen to the answer on the screen, in Chromium against a real `inkdigit app`."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.app.handwriting import draw
from tests.app.running import AppProcess, launched_browser

NUMBERS = ["7", "42", "3", "-20", "104", "2", "731", "0"]
ROUNDS = 2
# The answer's picture is replaced at every stroke, even when its text stays the same. The clock
# starts at the browser's own time stamp of the lift, and stops after the next frame is painted.
STOPWATCH = """() => {
    window.delays = [];
    let lifted = null;
    addEventListener("pointerup", (event) => {
        if (event.target.closest(".pad")) lifted = event.timeStamp;
    }, true);
    new MutationObserver(() => {
        const start = lifted;
        lifted = null;
        if (start !== null)
            requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - start)));
    }).observe(document.querySelector("[data-testid=seen]"), { childList: true });
}"""


def delays(page: Page) -> list[float]:
    """Milliseconds for each stroke. The next begins only when its answer has come."""
    measured: list[float] = []

    def wait_for_answer() -> None:
        page.wait_for_function("() => delays.length")
        measured.append(page.evaluate("delays.pop()"))

    for number in NUMBERS * ROUNDS:
        draw(page, number, after_stroke=wait_for_answer)
        page.get_by_role("button", name="Clear").click()
        expect(page.get_by_test_id("answer")).to_have_text("The answer appears here")
    return measured


def row(case: str, times: list[float]) -> str:
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    figures = (len(times), statistics.median(times), slow, max(times))
    return f"| {case} | {' | '.join(f'{figure:.0f}' for figure in figures)} |"


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        AppProcess(Path(folder) / "home") as app,
        launched_browser() as browser,
    ):
        page = browser.new_page(locale="en-GB")
        page.goto(app.link)
        page.wait_for_function("() => window.did_handshake")
        page.evaluate(STOPWATCH)
        print("| Pen lift to painted answer | Strokes | Median ms | 95% ms | Slowest ms |")
        print("|---|--:|--:|--:|--:|")
        print(row("`default`", delays(page)))
        page.get_by_text("Inside the network").click()
        print(row("`default`, showing each layer", delays(page)))


if __name__ == "__main__":
    main()
