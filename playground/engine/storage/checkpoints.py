"""LangGraph's own checkpointers, on the store's connection and with its serializer."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from sqlite3 import Cursor
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

from playground.engine.storage.serializer import AnyValues, PoolingSerializer
from playground.engine.storage.store import Store

PLACE = ("thread_id", "checkpoint_ns", "checkpoint_id")
ERROR, ANSWERS = "__error__", "__resume__"
NOT_OUTPUT = (ERROR, "__error_source_node__", "__interrupt__", ANSWERS)  # any other write finishes its task


class Checkpointer(BaseCheckpointSaver[str]):
    """Gives a saver on the store's connection async methods that block.

    A write in a thread could not be cancelled, and would outlive a stopped run and its claim.

    LangGraph takes a thread's newest checkpoint for its head, and an answer to an interrupt anywhere
    else for time travel, which runs finished tasks again. Branches share a thread, so `head` names
    the checkpoint that is being resumed, until the next one is saved.
    """

    head: RunnableConfig | None = None
    on_writes: Callable[[str, Any], None] | None = None  # with a task's id
    on_finished: Callable[[str, Any], None] | None = None  # the same, for a finished task that is loaded

    async def aget_tuple(self, config: RunnableConfig) -> Any:
        if self.head and not any(map(config["configurable"].get, ("checkpoint_id", "checkpoint_ns"))):
            config = self.head
        return self.get_tuple(config)

    def get_tuple(self, config: RunnableConfig) -> Any:
        saved = super().get_tuple(config)
        outputs = defaultdict(list)
        for task, channel, value in (saved and saved.pending_writes) or ():
            if channel not in NOT_OUTPUT:
                outputs[task].append((channel, value))
        if self.on_finished:
            for task, writes in outputs.items():
                self.on_finished(task, writes)
        return saved

    async def alist(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        for saved in list(self.list(*args, **kwargs)):  # in full, since reading holds the lock
            yield saved

    def put(self, config: RunnableConfig, *args: Any, **kwargs: Any) -> RunnableConfig:
        """The rest of a config would be saved as metadata, and may hold keys from the runtime context."""
        self.head = None
        place = {key: value for key, value in config["configurable"].items() if key in PLACE}
        return super().put({"configurable": place}, *args, **kwargs)

    def put_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        """A failed task keeps no output. It has some if its router raised, and would pass for finished."""
        if any(channel == ERROR for channel, _value in writes):
            # An error's words may hold a key. The trace keeps them, with keys taken out.
            writes = [(c, type(v).__name__ if c == ERROR else v) for c, v in writes if c in NOT_OUTPUT]
        super().put_writes(config, writes, task_id, task_path)

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return self.put(*args, **kwargs)

    async def aput_writes(
        self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        if self.on_writes:
            self.on_writes(task_id, writes)
        self.put_writes(config, writes, task_id, task_path)


class SqliteCheckpointer(Checkpointer, SqliteSaver):
    def __init__(self, store: Store, serializer: PoolingSerializer) -> None:
        SqliteSaver.__init__(self, store.connection, serde=serializer)
        self._database = store.database

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[Cursor]:
        with self._database.transaction(), super().cursor(transaction=False) as cursor:
            yield cursor


class MemoryCheckpointer(Checkpointer, InMemorySaver):
    def __init__(self) -> None:
        InMemorySaver.__init__(self, serde=AnyValues())


def open_checkpointer(store: Store, conversation: str, trusting: bool = False) -> Checkpointer:
    serializer = PoolingSerializer(store, conversation, trusting)
    if not store.url:
        return SqliteCheckpointer(store, serializer)

    from playground.engine.storage.postgres_checkpoints import PostgresCheckpointer

    return PostgresCheckpointer(store, serializer)
