"""Films a run of the demo model in Chromium, for the top of each README: `python -m docs.animate`."""

import base64
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from tests.browser.conftest import find_browser
from tests.browser.screen import Screen
from tests.browser.serving import App

FILMS = {
    "en": ("run.gif", "Which is warmer, Beijing or Hangzhou?"),
    "zh": ("run.zh.gif", "北京和杭州哪个更暖和？"),
}
WIDTH, HEIGHT = 1280, 720
TOKEN_MS = 70  # twice the usual, so that the eye can follow
FRAME_MS, LAST_FRAME_MS = 80, 2000

Shots = dict[int, bytes]  # PNGs by time, in frames


@contextmanager
def filming(page: Page) -> Iterator[Shots]:
    """Chromium sends a picture whenever it paints. Of those within one frame, the last is kept."""
    shots: Shots = {}
    session = page.context.new_cdp_session(page)

    def keep(shot: dict[str, Any]) -> None:
        shots[int(shot["metadata"]["timestamp"] * 1000 / FRAME_MS)] = base64.b64decode(shot["data"])
        session.send("Page.screencastFrameAck", {"sessionId": shot["sessionId"]})

    session.on("Page.screencastFrame", keep)
    session.send("Page.startScreencast", {"format": "png"})
    yield shots
    session.send("Page.stopScreencast")


def perform(screen: Screen, question: str) -> None:
    """Click an example, watch the answer come, and step back to the tool calls."""
    page = screen.page
    page.wait_for_timeout(500)
    screen.button(question).hover()
    page.wait_for_timeout(500)
    screen.click(question)
    expect(screen.chat.locator(".again")).to_be_visible(timeout=30_000)
    page.wait_for_timeout(1500)
    for _ in range(2):
        page.locator(".st-key-back button").click()
        page.wait_for_timeout(700)
    expect(screen.cards).to_have_count(4)
    page.wait_for_timeout(500)


def save(shots: Shots, file: Path) -> None:
    """The frames get their palette together, as one strip. Each then stores only the pixels that changed."""
    times = sorted(shots)
    strip = Image.new("RGB", (WIDTH, HEIGHT * len(times)))
    tops = range(0, strip.height, HEIGHT)
    for time, top in zip(times, tops, strict=True):
        strip.paste(Image.open(io.BytesIO(shots[time])), (0, top))
    strip = strip.quantize(255)
    first, *rest = (strip.crop((0, top, WIDTH, top + HEIGHT)) for top in tops)
    durations = [(end - start) * FRAME_MS for start, end in pairwise(times)] + [LAST_FRAME_MS]
    first.save(file, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    print(f"{file.name}: {sum(durations) / 1000:.1f} s, {file.stat().st_size // 1000} kB")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        App(Path(folder), {"PLAYGROUND_DEMO_TOKEN_MS": str(TOKEN_MS)}) as app,
        sync_playwright() as playwright,
    ):
        path = find_browser()
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-lcd-text"]
        )
        for language, (name, question) in FILMS.items():
            page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
            page.goto(f"{app.url}/?lang={language}")
            screen = Screen(page).ready()
            page.wait_for_timeout(3000)  # the server is still importing LangChain
            with filming(page) as shots:
                perform(screen, question)
            page.close()
            save(shots, Path(__file__).parent / name)


if __name__ == "__main__":
    main()
