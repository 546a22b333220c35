"""Five inputs at their usual size and at ten times that: the time, the memory, and the next click.

Each sample has a server of its own, and each size a new tab. The model takes no time.
"""

import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench
from benchmarks.measures.long import move
from benchmarks.model import FILLER, SENTENCE, Script
from benchmarks.report import Row, ms, progress
from benchmarks.server import Server
from benchmarks.tab import QUERY, Tab, blank_page, load
from playground.settings import MAX_STEP_LIMIT
from playground.storage.owners import LOCAL_OWNER
from playground.storage.store import Store
from playground.ui.pages.history import PAGE

TIMES = 10
LONGEST_CLICK = 1.0  # seconds
NOISE_MEGABYTES = 5  # resident memory moves by this much in any turn
TOOL = f'''
from langchain_core.tools import tool

@tool
def read_log(characters: int) -> str:
    """Read the start of the log."""
    return "".join(f"{{n}}: {SENTENCE}\\n" for n in range(characters // 90))[:characters]
'''
SETUP = f"{QUERY},read_log&step_limit={MAX_STEP_LIMIT}"
WEATHER = "get_weather", {"city": "Beijing"}


@dataclass
class Cost:
    shown: float = 0  # seconds until all is on screen and the page is at rest
    cpu: float = 0  # the server's, in that time
    megabytes: float = 0  # by which the server grew
    click: float = 0  # seconds for the next click


@contextmanager
def _costing(server: Server) -> Iterator[Cost]:
    cost, began, cpu, megabytes = Cost(), time.perf_counter(), server.cpu_seconds, server.megabytes
    yield cost
    cost.shown, cost.cpu = time.perf_counter() - began, server.cpu_seconds - cpu
    cost.megabytes = server.megabytes - megabytes


def _turn(script: Callable[[int], Script], bench: Bench, server: Server, tab: Tab, size: int) -> Cost:
    """The next click moves the cursor."""
    with _costing(server) as cost:
        tab.ask(bench.model.question(FILLER, script(size)))
    cost.click = sorted(move(tab, button) for button in ("back", "back", "forward"))[1]
    return cost


def _history(bench: Bench, server: Server, tab: Tab, size: int) -> Cost:
    """A search that has to read every conversation, none of which it finds. The click opens the list."""
    _copy_conversation(Store(server.folder / "data"), size)
    page, began = tab.page, time.perf_counter()
    page.get_by_role("link", name="History").click()
    tab.wait_for(f"document.querySelectorAll('[class*=st-key-delete_]').length >= {PAGE}")
    click = time.perf_counter() - began
    tab.rest(0.5)
    page.get_by_placeholder("Search names and messages").fill("Reykjavik")
    with _costing(server) as cost:
        page.keyboard.press("Enter")
        tab.wait_for("document.body.textContent.includes('No conversation matches')")
    cost.click = click
    return cost


def _copy_conversation(store: Store, total: int) -> None:
    stored = store.search(LOCAL_OWNER)
    events = store.events(stored[-1].id, 0)
    for number in range(len(stored), total):
        store.create(id := uuid.uuid4().hex, LOCAL_OWNER, f"Conversation {number}")
        store.add_events(id, 0, events)
    store.connection.close()


CASES: dict[str, tuple[int, Callable[[Bench, Server, Tab, int], Cost]]] = {
    "characters in a tool's result": (
        1_000_000,
        partial(_turn, lambda size: Script(calls=[("read_log", {"characters": size})])),
    ),
    "characters in a question": (100_000, partial(_turn, lambda size: Script(length=size))),
    "parallel calls": (50, partial(_turn, lambda size: Script(calls=[WEATHER] * size))),
    "steps": (500, partial(_turn, lambda size: Script(calls=[WEATHER], rounds=size // 2))),
    "stored conversations": (1000, _history),
}


@contextmanager
def serving(bench: Bench) -> Iterator[Server]:
    """With one conversation stored, which also took the cost of all imports."""
    tools = Path(tempfile.mkdtemp(dir=bench.folder)) / "log_tools.py"
    tools.write_text(TOOL)
    with bench.ours("--tools-from", str(tools)) as server:
        with blank_page(bench.browser) as page:
            script = Script(calls=[WEATHER, ("read_log", {"characters": 1000})])
            load(page, server, query=SETUP).ask(bench.model.question(FILLER, script))
        yield server


def measure(bench: Bench) -> Iterator[Row]:
    for name, (size, case) in CASES.items():
        costs: dict[int, list[Cost]] = {size // TIMES: [], size: []}
        for _ in range(bench.repeats(5, 1)):
            with serving(bench) as server:
                for each, samples in costs.items():
                    with blank_page(bench.browser) as page:
                        tab = load(page, server, query=SETUP)
                        tab.rest(0.5)
                        samples.append(case(bench, server, tab, each))
                    progress(f"{each:,} {name}: {samples[-1]}")
        yield from _rows(f"{size:,} {name}, against {size // TIMES:,}", *map(_typical, costs.values()))


def _typical(samples: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*map(astuple, samples), strict=True)))


def _rows(case: str, usual: Cost, large: Cost) -> Iterator[Row]:
    reach = f"at most {TIMES}×"
    for what, small, big in ("until shown", usual.shown, large.shown), ("server CPU", usual.cpu, large.cpu):
        ratio = big / max(small, 0.01)  # one tick of the CPU clock
        yield Row(f"{case}: {what}", f"{ms(big)} against {ms(small)}: {ratio:.1f}×", reach, ratio <= TIMES)
    yield Row(
        f"{case}: server memory",
        f"{large.megabytes:+.0f} MB against {usual.megabytes:+.0f} MB",
        f"{reach}, or {NOISE_MEGABYTES} MB more than that",
        large.megabytes <= TIMES * max(usual.megabytes, 0) + NOISE_MEGABYTES,
    )
    figure = f"{ms(large.click)} against {ms(usual.click)}"
    yield Row(f"{case}: a click", figure, f"at most {ms(LONGEST_CLICK)}", large.click <= LONGEST_CLICK)
