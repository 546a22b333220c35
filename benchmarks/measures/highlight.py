"""From the start of each step, as the stored trace has it, to the page being painted with its node lit."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from benchmarks.bench import PAUSE, Bench
from benchmarks.report import Row, ms, progress, spread
from playground.storage.owners import LOCAL_OWNER
from playground.storage.store import Store
from playground.trace.log import Trace

HOLD = 0.3  # seconds for which the diagram keeps a step lit
MOST_DELAY = 0.05
WATCH = """() => {
  const { network } = document.querySelector("[class*=st-key-diagram_] iframe").contentWindow.view;
  const now = () => Object.values(network.body.nodes).find((n) => n.options.shadow?.enabled)?.options.of;
  let last = now();
  window.lit = [];
  network.on("afterDrawing", () => {
    const node = now();
    if (!node || node === last) return;
    last = node;
    probe.painted().then(() => lit.push([node, Date.now() / 1000]));
  });
}"""


def measure(bench: Bench) -> Iterator[Row]:
    with bench.ours() as server, bench.tab(server) as tab:
        bench.fill(tab)
        tab.rest(2 * PAUSE)
        tab.page.evaluate(WATCH)
        for _ in range(bench.repeats(10, 3)):
            tab.ask(bench.model.question(replace(bench.pace, thought=1)))
            tab.rest(PAUSE)
        lit = tab.page.evaluate("lit")
    store = Store(server.folder / "data")
    runs = Trace(store.events(store.search(LOCAL_OWNER)[0].id, 0)).runs[1:]
    steps = [(step.nodes[0], run.started.time + step.at) for run in runs for step in run.steps]
    is_whole = [node for node, _time in steps] == [node for node, _time in lit]
    yield Row("Steps lit, in order", f"{len(lit)} of {len(steps)}", "none skipped", is_whole)
    if not is_whole:
        return
    delays: dict[str, list[float]] = {}
    for (node, began), (_node, shown), (_before, earlier) in zip(steps, lit, [("", 0), *lit], strict=False):
        if began >= earlier + HOLD:
            delays.setdefault(node, []).append(shown - began)
    for node, samples in delays.items():
        progress(f"{node}: {spread(samples)}")
    every = [delay for samples in delays.values() for delay in samples]
    yield Row(
        "Node start to highlight", spread(every), f"at most {ms(MOST_DELAY)}", median(every) <= MOST_DELAY
    )
