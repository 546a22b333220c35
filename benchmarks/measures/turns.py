"""Overhead on turns 2 to 4 of fresh conversations."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.report import Row, beside_peer


def measure(bench: Bench) -> Iterator[Row]:
    ours: list[float] = []
    peers: list[float] = []
    with bench.running() as servers:
        for _ in range(bench.repeats(8, 1)):
            for server, samples in zip(servers, (ours, peers), strict=False):
                with bench.tab(server) as tab:
                    bench.fill(tab)
                    samples += [bench.overhead(tab, f"{server.name}, turn {turn}") for turn in (2, 3, 4)]
    yield beside_peer("Overhead, turns 2 to 4", ours, peers, 0.8)
