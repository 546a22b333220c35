"""What the store needs of a database. `sqlite` and `postgres` each supply it."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from playground.refusal import Refusal

ROW_BYTES = 200  # about what a row's keys and indexes take


class Queries(Protocol):
    """Takes SQL that both databases read alike, with `?` for each value."""

    def execute(self, query: str, values: Sequence[Any] = (), /) -> Any: ...

    def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> Any: ...


class Database(ABC):
    """One connection serves all threads, under `lock`. Every failure is raised as a `Refusal`."""

    name: str  # for the owner's eyes, in a fault
    connection: Any
    bytes_type: str  # the SQL type of a column of bytes
    size_sql: str  # the SQL for the bytes in a column, which is named in place of {}
    keeps_files: bool  # whether it holds the workspaces, for other machines to fetch

    def __init__(self) -> None:
        self.lock = threading.RLock()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.transaction() as db:
            return list(db.execute(query, values).fetchall())

    @abstractmethod
    def transaction(self, exclusive: bool = False) -> AbstractContextManager[Queries]:
        """Exclusive ones take turns, across processes."""

    @abstractmethod
    def read_format(self, db: Queries) -> int:
        """The number of the last migration that the database has had, or 0."""

    @abstractmethod
    def write_format(self, db: Queries, number: int) -> None: ...

    @contextmanager
    def claim(self, name: str, seconds: float) -> Iterator[None]:
        """A lock across processes, taken back from one that dies. Refuses as "busy" after `seconds`."""
        deadline = time.monotonic() + seconds
        while not self._take(name):
            if time.monotonic() >= deadline:
                raise Refusal("busy")
            time.sleep(0.02)
        try:
            yield
        finally:
            self._release(name)

    @abstractmethod
    def _take(self, name: str) -> bool:
        """One try, with no wait. Cheap for a name held here: a lent run tries each place that is taken."""

    @abstractmethod
    def _release(self, name: str) -> None: ...

    @abstractmethod
    def delete(self, conversation: str) -> None:
        """Remove a conversation, with its checkpoints."""

    def measure(self, db: Queries, rows: str, columns: Sequence[str], *values: object) -> int:
        """The bytes in these columns of `rows`, which is a table with a WHERE clause."""
        sizes = " + ".join(f"coalesce({self.size_sql.format(column)}, 0)" for column in columns)
        return int(db.execute(f"SELECT sum({ROW_BYTES} + {sizes}) FROM {rows}", values).fetchone()[0] or 0)

    @abstractmethod
    def checkpoint_and_file_bytes(self, db: Queries, conversation: str) -> int: ...

    @abstractmethod
    def memory_bytes(self, db: Queries, owner: str) -> int:
        """The size of the owner's items in LangGraph's store."""

    def keep_files(self, conversation: str) -> None:  # noqa: B027
        """Copy a workspace to where other machines can fetch it, if there are any."""

    def fetch_files(self, conversation: str) -> None:  # noqa: B027
        """Bring a workspace up to date with what other machines kept."""
