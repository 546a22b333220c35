"""The gate, with the secrets that this viewer may learn to be secrets."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from playground.own.secrets import remember
from playground.sharing.gate import Gate
from playground.sharing.known import owners_secrets, visitors_secrets
from playground.ui.ownership import ownership

if TYPE_CHECKING:
    from playground.ui.viewer import Viewer


def gate_for(viewer: Viewer) -> Gate:
    remember(ownership().secret, "owner_secret")
    if not viewer.is_owner:
        return Gate(visitors_secrets(os.environ, viewer.keyring, viewer.admitted))
    remember(viewer.filled("context"))
    return Gate(owners_secrets(os.environ, viewer.keyring))
