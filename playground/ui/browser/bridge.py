"""The page's own components: the hub, which takes clicks to Python, and the panes that it fills.

A pane is an empty element with a name, and `feed.py` sends its content. `static/panes.js` then touches only
the blocks that differ, so scroll positions and opened details stay as they are.
"""

import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic import ValidationError

from playground import i18n
from playground.ui.session.arrival import Greeting, Tab
from playground.ui.session.study import Progress
from playground.ui.session.viewer import Viewer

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


def ask_for_greeting(port: int | None) -> None:
    """`port` is where the browser may find the owner's secret."""
    session = st.session_state.setdefault("session", secrets.token_hex(16))
    _hub({"known": False, "menus": True, "session": session, "port": port})


def greeting() -> Greeting | None:
    """The browser's answer to this session, once it has come."""
    greeted: Greeting | None = st.session_state.get("greeting")
    return greeted


def _take_greeting() -> None:
    sent = st.session_state.hub.get("greeting")
    with suppress(ValidationError):
        if isinstance(sent, dict) and sent.get("session") == st.session_state.session:
            st.session_state.greeting = Greeting.model_validate(sent)


def mount(viewer: Viewer) -> None:
    """The hub keeps `tab` in the tab's storage, and `typed` only in the page's memory."""
    tab = Tab.of(viewer).model_dump_json()
    typed = {"keys": viewer.user.typed.keys, "urls": viewer.user.typed.urls, "forms": viewer.pickers.forms}
    _hub(
        {
            "known": True,
            "menus": viewer.has_menus,
            "conversation": viewer.desk.stage.place,
            "tab": tab,
            "typed": typed,
        }
    )


def _hub(data: dict[str, Any]) -> None:
    """The styles, and the hub's script."""

    def fill_menus() -> None:
        if viewer := st.session_state.get("viewer"):
            viewer.has_menus = True

    st.html(f"<style>{_static('page.css', 'panes.css', 'guide.css', 'narrow.css', 'contrast.css')}</style>")
    script = _static("feed.js", "panes.js", "paint.js", "diagram.js", "menus.js", "greeting.js", "hub.js")
    with st.container(key="unseen_hub"):
        st.components.v2.component("hub", js=script)(
            key="hub",
            data=data | {"language": i18n.language.get()},
            on_greeting_change=_take_greeting,
            on_reconnected_change=lambda: None,
            on_menus_change=fill_menus,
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
