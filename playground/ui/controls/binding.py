"""Widgets that show and change one field of the viewer's setup."""

from collections.abc import Iterable
from typing import Any

from playground.ui.session.pickers import Pickers
from playground.ui.widgets import bound


def choice(pickers: Pickers, name: str) -> dict[str, Any]:
    return bound(name, getattr(pickers.setup, name), lambda value: pickers.choose(**{name: value}))


def member(pickers: Pickers, name: str, item: str, order: Iterable[str]) -> dict[str, Any]:
    """For a checkbox that puts `item` in one of the setup's tuples."""

    def change(wanted: bool) -> None:
        chosen = getattr(pickers.setup, name)
        pickers.choose(
            **{name: tuple(each for each in order if (wanted if each == item else each in chosen))}
        )

    return bound(f"{name}_{item}", item in getattr(pickers.setup, name), change)
