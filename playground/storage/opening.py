"""Picks the checkpointer for a store's database. PostgreSQL's is imported late, as it needs the extra."""

from playground.storage.checkpoints import Checkpointer, SqliteCheckpointer
from playground.storage.serializer import PoolingSerializer
from playground.storage.store import Store


def open_checkpointer(store: Store, conversation: str, trusting: bool = False) -> Checkpointer:
    serializer = PoolingSerializer(store, conversation, trusting)
    if not store.url:
        return SqliteCheckpointer(store, serializer)

    from playground.storage.postgres_checkpoints import PostgresCheckpointer

    return PostgresCheckpointer(store, serializer)
