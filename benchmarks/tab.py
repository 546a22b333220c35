"""One Chromium tab on either app, which asks questions and times the answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.model import MODEL, Question
from benchmarks.server import OURS, Server
from tests.browser.conftest import find_browser

PATIENCE = 90  # seconds
QUERY = urlencode({"graph": "agent_loop", "model": MODEL, "tools": "get_weather,calculate"})
# Chainlit's page links to fonts and styles on other hosts. With no names to look up, those fail at once.
LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


@dataclass(frozen=True)
class Landmarks:
    query: str
    box: str  # selectors
    answers: str
    is_usable: str  # JavaScript expressions
    is_at_rest: str


PLAYGROUND = Landmarks(
    query=QUERY,
    box="[data-testid=stChatInputTextArea]",
    answers=".pane-chat",
    is_usable="""document.querySelector("[data-testid=stChatInputTextArea]:enabled")
        && sessionStorage.getItem("agent-playground.conversation")
        && document.querySelector(".pane-why")?.textContent
        && document.querySelector("[class*=st-key-diagram_] iframe")
            ?.contentDocument?.querySelector("canvas")""",
    is_at_rest="""document.querySelector("[data-test-script-state=notRunning]")
        && !document.querySelector(".st-key-stop")""",
)
CHAINLIT = Landmarks(
    query="",
    box="#chat-input",
    answers=".ai-message",
    is_usable="""document.querySelector("#chat-input") && document.querySelector("#upload-button:enabled")""",
    is_at_rest="""!document.querySelector("#stop-button")""",
)


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (path := find_browser()):
        raise SystemExit("Install Chromium to run the benchmarks.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *LOOPBACK_ONLY])


class Tab:
    def __init__(self, page: Page, landmarks: Landmarks) -> None:
        self.page, self.landmarks = page, landmarks

    def wait_for(self, expression: str) -> None:
        self.page.wait_for_function(f"() => Boolean({expression})", polling=25)

    def rest(self, seconds: float = 0.0) -> None:
        self.wait_for(self.landmarks.is_at_rest)
        self.page.wait_for_timeout(seconds * 1000)

    def ask(self, question: Question) -> float:
        """The overhead: seconds from Enter to the answer's first token on screen, less the model's own."""
        self.page.locator(self.landmarks.box).fill(question.text)
        self.page.evaluate(
            """async ([answers, first, last]) => {
              await probe.painted();
              probe.turn = [probe.input("keydown"), probe.shown(answers, first), probe.shown(answers, last)];
            }""",
            [self.landmarks.answers, question.first, question.last],
        )
        self.page.keyboard.press("Enter")
        entered, first, _last = self.page.evaluate("seconds => probe.within(seconds, probe.turn)", PATIENCE)
        self.rest()
        return float(first - entered) / 1000 - question.model_seconds


@contextmanager
def blank_page(browser: Browser) -> Iterator[Page]:
    """With empty storage and an empty cache."""
    with browser.new_context(viewport={"width": 1280, "height": 720}, color_scheme="light") as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.add_init_script(path=Path(__file__).with_name("probe.js"))
        yield context.new_page()


def load(page: Page, server: Server, conversation: str = "", query: str = "") -> Tab:
    """Returns once a question can be asked. `conversation` is the id of a stored one to go on with."""
    if conversation:
        page.goto(f"{server.url}/_stcore/health")
        page.evaluate("id => sessionStorage.setItem('agent-playground.conversation', id)", conversation)
    tab = Tab(page, PLAYGROUND if server.name == OURS else CHAINLIT)
    page.goto(f"{server.url}/?{query or tab.landmarks.query}", wait_until="commit")
    tab.wait_for(tab.landmarks.is_usable)
    if conversation:
        page.locator(".pane-chat .question").first.wait_for()
    return tab
