"""Widgets that show and change one field of the viewer's setup."""

from collections.abc import Iterable
from typing import Any

from playground.ui.session.viewer import Viewer
from playground.ui.widgets import bound


def choice(viewer: Viewer, name: str) -> dict[str, Any]:
    return bound(name, getattr(viewer.setup, name), lambda value: viewer.choose(**{name: value}))


def member(viewer: Viewer, name: str, item: str, order: Iterable[str]) -> dict[str, Any]:
    """For a checkbox that puts `item` in one of the setup's tuples."""

    def change(wanted: bool) -> None:
        chosen = getattr(viewer.setup, name)
        viewer.choose(**{name: tuple(each for each in order if (wanted if each == item else each in chosen))})

    return bound(f"{name}_{item}", item in getattr(viewer.setup, name), change)
