"""What a person keeps apart from any conversation, such as mock tools: JSON values, each under a name."""

import json
import time
from collections.abc import Callable

from pydantic import JsonValue

from playground.engine.storage.store import Store
from playground.engine.visitors import LOCAL_OWNER, discreetly

DAY = 24 * 3600
KEPT_DAYS = 30  # after a visitor last read or wrote any of theirs; the owner's never expire

READ = "SELECT json, used FROM preferences WHERE owner = ? AND name = ?"
WRITE = """
    INSERT INTO preferences VALUES (?, ?, ?, ?)
    ON CONFLICT (owner, name) DO UPDATE SET used = excluded.used, json = excluded.json"""


class Preferences:
    def __init__(self, store: Store, owner: str) -> None:
        self._store, self._owner = store, owner

    def get(self, name: str) -> JsonValue | None:
        database, now = self._store.database, time.time()
        with discreetly(self._owner):
            if not (rows := database.rows(READ, self._owner, name)):
                return None
            [(text, used)] = rows
            if used < now - DAY:  # Noting every use would make each read a write.
                database.rows("UPDATE preferences SET used = ? WHERE owner = ?", now, self._owner)
        value: JsonValue = json.loads(text)
        return value

    def set(self, name: str, value: JsonValue) -> None:
        """None removes the name."""
        self.update(name, lambda _old: value)

    def update(self, name: str, change: Callable[[JsonValue | None], JsonValue]) -> JsonValue:
        """Store and return `change(the present value)`, with no other tab or replica in between.

        `change` runs inside a transaction, so it must not use the store. If it raises, nothing is changed.
        """
        with discreetly(self._owner), self._store.database.transaction(exclusive=True) as db:
            rows = db.execute(READ, (self._owner, name)).fetchall()
            value = change(json.loads(rows[0][0]) if rows else None)
            if value is None:
                db.execute("DELETE FROM preferences WHERE owner = ? AND name = ?", (self._owner, name))
            else:
                db.execute(WRITE, (self._owner, name, time.time(), json.dumps(value)))
        return value


def expire_preferences(store: Store, now: float) -> None:
    unused = "SELECT owner FROM preferences WHERE owner <> ? GROUP BY owner HAVING max(used) < ?"
    # A use is noted up to a day late.
    before = now - (KEPT_DAYS + 1) * DAY
    store.database.rows(f"DELETE FROM preferences WHERE owner IN ({unused})", LOCAL_OWNER, before)
