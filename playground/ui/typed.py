"""What a person types about services: keys, base URLs, the class passcode, and an own graph's forms."""

import hashlib
import threading
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache

from playground.engine.storage.preferences import Preferences
from playground.keys import SERVICES, is_plain_url

KEPT_SECONDS = 12 * 3600


@dataclass
class Typed:
    """Keys and forms may hold secrets, so they are never written anywhere."""

    keys: dict[str, str] = field(default_factory=dict, repr=False)  # by service
    urls: dict[str, str] = field(default_factory=dict)
    forms: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict, repr=False)  # by graph, form


class TypedMemory:
    """Outlives Streamlit's sessions, which end with a reload or two minutes offline."""

    def __init__(self, size: int) -> None:
        self._typed: TTLCache[str, Typed] = TTLCache(size, KEPT_SECONDS)
        self._lock = threading.Lock()

    def recall(self, holder: str, preferences: Preferences) -> Typed:
        """URLs that are in memory stand, because the keys beside them were typed for those."""
        stored = Typed(urls=_stored_urls(preferences.get("urls")))
        with self._lock:
            typed = self._typed[holder] = self._typed.get(holder, stored)
        return typed


def store_url(preferences: Preferences, service: str, url: str) -> None:
    """A URL with credentials or a query is refused by every run, and may hold a key, so it is not stored."""
    if not (url := url.strip()) or is_plain_url(url):
        preferences.update("urls", lambda stored: {**_stored_urls(stored), service: url})


def _stored_urls(stored: Any) -> dict[str, str]:
    return {name: url for name, url in (stored or {}).items() if name in SERVICES}


def admission(token: str, passcode: str) -> str:
    """Stored in the passcode's place. The server stores no token, so the passcode cannot be found from it."""
    return hashlib.sha256(f"{token} {passcode}".encode(errors="replace")).hexdigest()
