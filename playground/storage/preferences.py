"""What a person keeps apart from any conversation, such as mock tools: JSON values, each under a name."""

import json
import time
from collections.abc import Callable

from pydantic import JsonValue

from playground.storage.owners import LOCAL_OWNER, hiding_host_details
from playground.storage.quota import PREFERENCES, mark_changed
from playground.storage.store import Store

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
        with hiding_host_details(self._owner):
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
        usage = None if self._owner == LOCAL_OWNER else self._store.quota.usage(self._owner)
        with hiding_host_details(self._owner), self._store.database.transaction(exclusive=True) as db:
            old, _used = db.execute(READ, (self._owner, name)).fetchone() or ("null", 0)
            value = change(json.loads(old))
            if value is None:
                db.execute("DELETE FROM preferences WHERE owner = ? AND name = ?", (self._owner, name))
            else:
                text = json.dumps(value)
                if usage and len(text) > len(old):  # Someone with no room left can still shorten a value.
                    usage.check(adding=len(text) - len(old))
                db.execute(WRITE, (self._owner, name, time.time(), text))
            mark_changed(db, PREFERENCES, self._owner)
        return value


def expire_preferences(store: Store, now: float) -> None:
    unused = "SELECT owner FROM preferences WHERE owner <> ? GROUP BY owner HAVING max(used) < ?"
    before = now - (KEPT_DAYS + 1) * DAY  # A use is noted up to a day late.
    with store.database.transaction(exclusive=True) as db:
        for (owner,) in db.execute(unused, (LOCAL_OWNER, before)).fetchall():
            db.execute("DELETE FROM preferences WHERE owner = ?", (owner,))
            mark_changed(db, PREFERENCES, owner)
