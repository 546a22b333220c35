"""The gate, with the secrets that this viewer may learn to be secrets."""

from __future__ import annotations

import os
import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from cachetools import LRUCache

from playground.hosting.secrets import remember
from playground.sharing.gate import Gate
from playground.sharing.known import Secret, in_key, owners_secrets, visitors_secrets
from playground.ui.session.ownership import ownership

if TYPE_CHECKING:
    from playground.ui.session.viewer import Viewer

MOST_PASTED, LONGEST_PASTED = 20, 1000  # for each person

_pasted: LRUCache[str, list[Secret]] = LRUCache(2000)  # by person, and only ever in memory
_lock = threading.Lock()


def note_pasted(viewer: Viewer, service: str, key: str) -> None:
    """A conversation may still quote a key that has been cleared, replaced, or lost to a reload.

    A visitor's counts only whole, since the next person at that browser could grow a piece letter by letter.
    """
    new = [replace(each, in_pieces=viewer.is_owner) for each in in_key(service, key[:LONGEST_PASTED])]
    with _lock:
        _pasted[viewer.owner] = list(dict.fromkeys([*new, *_pasted.get(viewer.owner, [])]))[:MOST_PASTED]


def gate_for(viewer: Viewer) -> Gate:
    with _lock:
        pasted = _pasted.get(viewer.owner, [])
    remember(ownership().secret, "owner_secret")
    if not viewer.is_owner:
        return Gate([*pasted, *visitors_secrets(os.environ, viewer.keyring, viewer.admitted)])
    remember(viewer.filled("context"))
    return Gate([*pasted, *owners_secrets(os.environ, viewer.keyring)])
