"""Turn 200 beside turn 2: our share of the overhead, and a move of the cursor.

Our share is the overhead beyond that of the bare graph: the same graph, model client and history in this
process, with no checkpointer, no trace and no page.
"""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage

from benchmarks.bench import Bench
from benchmarks.crowd import overhead
from benchmarks.model import FILLER, MODEL, Question
from benchmarks.report import Row, ms, progress, spread
from benchmarks.server import Server
from benchmarks.tab import QUERY, Tab
from playground.graphs import agent_loop
from playground.keys import Keyring
from playground.models import build_model
from playground.settings import DEFAULT_SETUP
from playground.tools import calculate, get_weather
from tests.protocol.visitor import Visitor

TURN = 200
MOST_SHARE, MOST_MOVE, LONGEST_MOVE = 1.5, 1.2, 0.15


@dataclass
class Bare:
    graph: Any
    history: list[BaseMessage] = field(default_factory=list)

    async def ask(self, question: Question) -> float:
        began, first = time.perf_counter(), 0.0
        asked = {"messages": [*self.history, HumanMessage(question.text)]}
        async for mode, event in self.graph.astream(asked, stream_mode=["messages", "values"]):
            if mode == "values":
                self.history = event["messages"]
            elif isinstance(event[0], AIMessageChunk) and event[0].text:
                first = first or time.perf_counter()
        return first - began - question.model_seconds


@dataclass
class Samples:
    ours: list[float] = field(default_factory=list)
    bare: list[float] = field(default_factory=list)
    moves: list[float] = field(default_factory=list)

    @property
    def share(self) -> float:
        return median(self.ours) - median(self.bare)


def measure(bench: Bench) -> Iterator[Row]:
    model = build_model(MODEL, Keyring(bench.model.environment))
    graph = agent_loop.build(model, [get_weather.build(), calculate.build()], DEFAULT_SETUP.system_prompt)
    early, late, long_bare = Samples(), Samples(), Bare(graph)
    # Playwright has this thread's event loop.
    with bench.ours() as server, ThreadPoolExecutor(1) as thread:

        def sample(samples: Samples, tab: Tab, bare: Bare, label: str) -> None:
            samples.ours.append(bench.overhead(tab, label))
            samples.moves += [move(tab, button) for button in ("back", "back", "forward", "forward")]
            samples.bare.append(
                thread.submit(asyncio.run, bare.ask(bench.model.question(bench.pace))).result()
            )

        progress(f"turns 1 to {TURN - 2}")
        conversation = thread.submit(asyncio.run, _fill(bench, server, TURN - 2, long_bare)).result()
        with bench.tab(server, conversation) as long_tab:
            bench.fill(long_tab)
            for turn in range(TURN, TURN + bench.repeats(15, 3)):
                sample(late, long_tab, long_bare, f"turn {turn}")
                with bench.tab(server) as tab:
                    bench.fill(tab)
                    sample(early, tab, Bare(graph, long_bare.history[:5]), "turn 2")

    for name, samples in {"turn 2": early, f"from turn {TURN}": late}.items():
        yield Row(f"Overhead, {name}", f"{spread(samples.ours)}; bare {spread(samples.bare)}")
    ratio = late.share / early.share
    figure = f"{ms(late.share)} against {ms(early.share)}: {ratio:.2f}×"
    yield Row(f"Our share at turn {TURN}", figure, f"at most {MOST_SHARE} of turn 2's", ratio <= MOST_SHARE)
    late_move = median(late.moves)
    ratio = late_move / median(early.moves)
    yield Row(
        f"A cursor move at turn {TURN}",
        f"{spread(late.moves)} against {spread(early.moves)}: {ratio:.2f}×",
        f"at most {MOST_MOVE} of turn 2's, and {ms(LONGEST_MOVE)}",
        ratio <= MOST_MOVE and late_move <= LONGEST_MOVE,
    )


async def _fill(bench: Bench, server: Server, turns: int, bare: Bare) -> str:
    """The bare graph gets one turn more, since the browser will warm up with one."""
    for _ in range(turns + 1):
        await bare.ask(bench.model.question(FILLER))
    async with Visitor(server.url, QUERY) as visitor:
        for _ in range(turns):
            await overhead(visitor, bench.model.question(FILLER))
        return str(visitor.stored["conversation"])


def move(tab: Tab, button: str) -> float:
    """Seconds from the click until the sidebar and the caption under the diagram are both painted anew."""
    tab.wait_for("!playground.diagram.queue.length")  # or the caption may be the one that the click asks for
    tab.rest(0.5)
    target = tab.page.locator(f".st-key-{button} button")
    target.hover()
    tab.page.evaluate(
        """async () => {
          await probe.painted();
          probe.move = [probe.input("click"), probe.shown(".pane-why", ""), probe.shown(".pane-state", "")];
        }"""
    )
    target.click()
    clicked, *shown = tab.page.evaluate("() => probe.within(30, probe.move)")
    return float(max(shown) - clicked) / 1000
