"""The user's own graphs and tools, which come in by the command line and its config files only."""

from asyncio import AbstractEventLoop
from itertools import chain, count
from typing import Any, Protocol

from playground.graphs import GRAPHS


class OwnGraph(Protocol):
    origin: str  # where it comes from, as the user wrote it
    loop: AbstractEventLoop | None  # the one that it must run on, since its connections belong there

    def load(self) -> Any:
        """A compiled graph, a server's `Served`, or a function like a built-in graph's `build`.

        It is the same object until its source is saved again. Raises a `Refusal`.
        """


OWN: dict[str, OwnGraph] = {}  # by name in the picker


def free_name(name: str, qualifier: str) -> str:
    taken = {each.lower() for each in (*OWN, *GRAPHS)}
    tries = chain([name, f"{qualifier}/{name}"], (f"{qualifier}/{name}-{n}" for n in count(2)))
    return next(each for each in tries if each.lower() not in taken)
