"""How much disk a conversation takes: `python -m benchmarks.storage [TURNS]`.

Each turn holds three different 1 KB messages (a question, a tool's result and the answer), and the
tool call between them. The model is the tests' fake DeepSeek, so every request is recorded as well.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from playground.engine.library import Library
from playground.storage.store import Store
from tests.driving import BUILT_IN, Driver
from tests.fakes.chat_server import FakeChat


def measure(graph: str, turns: int, folder: Path) -> tuple[int, int]:
    """The bytes on disk, with the write-ahead log as it stands and once the store is closed."""
    dice, store = random.Random(0), Store(folder)
    with FakeChat() as chat:
        agent = Driver(Library(store).new("local"), graph=graph).use(chat)
        for turn in range(turns):
            # The calculator has no 1 KB results, but an unknown tool's name is quoted back in full.
            chat.call((dice.randbytes(500).hex(), {"turn": turn}))
            chat.say(dice.randbytes(500).hex())
            assert agent.ask(dice.randbytes(500).hex()).outcome == "answered"
            chat.requests.clear()
    assert sum(len(message.text) >= 1000 for message in agent.messages) == 3 * turns
    open_size = sum(file.stat().st_size for file in folder.glob("playground.db*"))
    store.connection.close()
    return open_size, store.path.stat().st_size


if __name__ == "__main__":
    turns = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print(f"{turns} turns{'open':>20}{'closed':>11}{'time':>9}")
    for graph in BUILT_IN:
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            open_size, size = measure(graph, turns, Path(folder))
            print(f"{graph:20}{open_size / 1e6:6.1f} MB{size / 1e6:8.1f} MB{time.monotonic() - began:7.0f} s")
