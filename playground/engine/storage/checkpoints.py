"""LangGraph's own checkpointers, with a serializer that stores each message once.

A checkpoint holds the whole message list, so plain storage grows with the square of the
conversation. Here each list becomes spans of a pool, and graphs keep plain `add_messages`.
"""

import operator
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from sqlite3 import Cursor
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Send

from playground.engine.storage.store import Store
from playground.trace.spans import Growing, Numbering, expand, never

# The stand-in for a list is a Send, because no JSON from a model or a tool can pass for one.
POOLED, HELD = "__pooled_messages__", "__held_value__"
PLACE = ("thread_id", "checkpoint_ns", "checkpoint_id")
_LAUNCH = uuid.uuid4().hex
_held: dict[str, Any] = {}


class PoolingSerializer:
    """It rebuilds no arbitrary classes, unless it is `trusting`: for the owner's own graphs.

    The built-in graphs never change a message in place, so for them each is decoded and encoded only once.
    """

    def __init__(self, store: Store, conversation: str, trusting: bool = False) -> None:
        self._store, self._conversation = store, conversation
        self._plain = AnyValues() if trusting else JsonPlusSerializer(allowed_msgpack_modules=None)
        self._pool: list[tuple[str, bytes]] = []
        self._numbering = Numbering()
        self._encode = Growing(self._plain.dumps_typed, never if trusting else operator.is_)
        self._decode = Growing(self._plain.loads_typed, never if trusting else operator.is_)

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return self._plain.dumps_typed(_rewrite(obj, self._pack))

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        return _rewrite(self._plain.loads_typed(data), self._unpack)

    def _catch_up(self) -> None:
        for message in self._store.pooled(self._conversation, len(self._pool)):
            self._pool.append(message)
            self._numbering.add(message)

    def _pack(self, value: Any) -> Any:
        if type(value) is not list or not value:
            return value
        new = value[self._encode.known(value) :]
        if not all(isinstance(item, BaseMessage) for item in new):
            return value
        # `add_messages` gives a message its id in place.
        has_ids = all(message.id for message in new)
        messages = self._encode(value) if has_ids else list(map(self._plain.dumps_typed, value))
        with self._store.database.lock:
            self._catch_up()
            spans, missing = self._numbering.spans(messages)
            if missing:
                self._store.add_pooled(self._conversation, len(self._pool), [messages[i] for i in missing])
        return Send(POOLED, spans)

    def _unpack(self, value: Any) -> Any:
        if not (isinstance(value, Send) and value.node == POOLED):
            return value
        with self._store.database.lock:
            self._catch_up()
        return self._decode([self._pool[number] for number in expand(value.arg)])


class AnyValues(JsonPlusSerializer):
    """What even pickle cannot save, such as a client or a lock, is held in memory and saved by its key."""

    def __init__(self) -> None:
        super().__init__(pickle_fallback=True, allowed_msgpack_modules=True)

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        with suppress(Exception):
            return super().dumps_typed(obj)
        return super().dumps_typed(_rewrite(obj, self._hold))

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        return _rewrite(super().loads_typed(data), _fetch)

    def _hold(self, value: Any) -> Any:
        with suppress(Exception):
            if type(value) in (dict, list, Send) or super().dumps_typed(value):
                return value
        _held[key := f"{_LAUNCH}:{id(value)}"] = value
        return Send(HELD, key)


def _fetch(value: Any) -> Any:
    """After a restart, a held value is None."""
    return _held.get(value.arg) if isinstance(value, Send) and value.node == HELD else value


def _rewrite(value: Any, swap: Callable[[Any], Any]) -> Any:
    if (swapped := swap(value)) is not value:
        return swapped
    if type(value) is dict:
        return {key: _rewrite(item, swap) for key, item in value.items()}
    if type(value) is list:
        return [_rewrite(item, swap) for item in value]
    if isinstance(value, Send):  # create_react_agent sends the whole state with each tool call
        return Send(value.node, _rewrite(value.arg, swap), timeout=value.timeout)
    return value


class Checkpointer(BaseCheckpointSaver[str]):
    """Gives a saver on the store's connection async methods that block.

    A write in a thread could not be cancelled, and would outlive a stopped run and its claim.

    LangGraph takes a thread's newest checkpoint for its head, and an answer to an interrupt anywhere
    else for time travel, which runs finished tasks again. Branches share a thread, so `head` names
    the checkpoint that is being resumed, until the next one is saved.
    """

    head: RunnableConfig | None = None
    on_writes: Callable[[str, Any], None] | None = None  # with a task's id

    async def aget_tuple(self, config: RunnableConfig) -> Any:
        if self.head and not any(map(config["configurable"].get, ("checkpoint_id", "checkpoint_ns"))):
            config = self.head
        return self.get_tuple(config)

    async def alist(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        for saved in list(self.list(*args, **kwargs)):  # in full, since reading holds the lock
            yield saved

    def put(self, config: RunnableConfig, *args: Any, **kwargs: Any) -> RunnableConfig:
        """The rest of a config would be saved as metadata, and may hold keys from the runtime context."""
        self.head = None
        place = {key: value for key, value in config["configurable"].items() if key in PLACE}
        return super().put({"configurable": place}, *args, **kwargs)

    def put_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        """An error's words may hold a key. The trace keeps them, with keys taken out."""
        writes = [
            (channel, type(value).__name__ if channel == "__error__" else value) for channel, value in writes
        ]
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
