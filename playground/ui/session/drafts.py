"""Fields whose text outlives their widgets. The tab keeps the drafts, so also a reload or a restart."""

from collections.abc import Callable
from typing import Any, TypeVar

from playground.ui.session.viewer import current_viewer
from playground.ui.widgets import bound

MOST_DRAFTS = 300

T = TypeVar("T")


def drafted(widget: Callable[..., Any], label: str, key: str, default: T, **options: Any) -> T:
    """Draw a widget that takes `value`, with what was last entered under `key`. Never for a secret."""

    def change(value: T) -> None:
        keep(key, None if value == default else value)

    value: T = widget(label, **bound(key, kept(key, default), change), **options)
    change(value)
    return value


def kept(key: str, default: T) -> T:
    value = current_viewer().drafts.get(key)
    return value if isinstance(value, type(default)) else default


def keep(key: str, value: object) -> None:
    """None forgets the key."""
    drafts = current_viewer().drafts
    drafts.pop(key, None)
    if value is not None:
        drafts[key] = value
    if len(drafts) > MOST_DRAFTS:
        del drafts[next(iter(drafts))]


def take_unsent(key: str) -> str | None:
    """What `static/greeting.js` found in a field when the page was last left."""
    text = current_viewer().drafts.pop(key, None)
    return text if isinstance(text, str) else None


def forget(prefix: str) -> None:
    drafts = current_viewer().drafts
    for key in [key for key in drafts if key.startswith(prefix)]:
        del drafts[key]
