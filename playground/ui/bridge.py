"""The page's own components: the hub, which takes clicks to Python, and the panes that it fills.

A pane is an empty element with a name, and `feed.py` sends its content. `static/panes.js` then touches only
the blocks that differ, so scroll positions and opened details stay as they are.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from playground.ui import tool_keeping
from playground.ui.study import Progress, read_progress
from playground.ui.viewer import Viewer

STATIC = Path(__file__).parent / "static"
ICON = str(STATIC / "icon.svg")

Blocks = dict[str, str]  # HTML by key, in order

# Streamlit sends a component's script with each use, so these only hand their data to the hub.
# That is always a dict: for anything else Streamlit imports pandas.
_HAND_OVER = """
export default ({ data, parentElement }) => {
  const shared = (window.playground ??= { panes: {} });
  %s;
  shared.draw?.();
}"""
_PANE = _HAND_OVER % "shared.panes[data.name] = parentElement.querySelector('.pane')"
_PICTURE = _HAND_OVER % "parentElement.querySelector('.picture').innerHTML = data.svg"
_FEED = _HAND_OVER % "shared.holder = parentElement.closest('.st-key-unseen_feed')"
_PROGRESS = _HAND_OVER % "shared.progress = data"


@cache
def _static(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def mount(viewer: Viewer) -> None:
    """The styles, the hub's script, and the browser's memory of who it is."""

    def recognise() -> None:
        stored = st.session_state.hub.get("stored") or {}
        if not viewer.recognised and re.fullmatch(r"[0-9a-f]{32}", str(stored.get("token"))):
            viewer.progress = read_progress(stored.get("progress"))
            conversation, _, run = str(stored.get("conversation")).partition(" ")
            in_address = viewer.desk.setup.mocks
            viewer.recognise(
                stored["token"], conversation, int(run) if re.fullmatch("[0-9]{1,9}", run) else None
            )
            tool_keeping.take_up(viewer, stored.get("mocks"), in_address)

    st.html(f"<style>{_static('page.css', 'panes.css', 'guide.css', 'narrow.css', 'contrast.css')}</style>")
    hub = st.components.v2.component(
        "hub", js=_static("feed.js", "panes.js", "paint.js", "diagram.js", "menus.js", "hub.js")
    )
    with st.container(key="unseen_hub"):
        hub(
            key="hub",
            data={
                "token": viewer.token,
                "conversation": viewer.place,
                "mocks": tool_keeping.to_keep(viewer),
                "known": viewer.recognised,
                "menus": viewer.has_menus,
                "language": viewer.language,
            },
            on_stored_change=recognise,
            on_menus_change=lambda: setattr(viewer, "has_menus", True),
            on_action_change=lambda: st.session_state.update(action=st.session_state.hub.get("action")),
        )


def take_action() -> dict[str, Any]:
    """The `data-action` of the element that was just clicked, if any."""
    action = st.session_state.pop("action", None)
    return action if isinstance(action, dict) else {}


def pane(name: str) -> None:
    """With no key: each select box on the page makes Streamlit build a class for every keyed component."""
    html = f'<div class="pane pane-{name}" tabindex="0">\n</div>'
    mount = st.components.v2.component(f"pane_{name}", html=html, js=_PANE, isolate_styles=False)
    mount(data={"name": name})


def picture(name: str, svg: str) -> None:
    """Our own SVG, which `st.html` would strip."""
    mount = st.components.v2.component(
        "picture", html='<div class="picture">\n</div>', js=_PICTURE, isolate_styles=False
    )
    mount(key=f"picture_{name}", data={"svg": str(svg)})


def keep_progress(slug: str, progress: Progress) -> None:
    with st.container(key="unseen_progress"):
        mount = st.components.v2.component("progress", js=_PROGRESS)
        mount(key="progress", data={slug: progress.model_dump()})


def watch_feed() -> None:
    st.components.v2.component("feed", js=_FEED, isolate_styles=False)(data={})
