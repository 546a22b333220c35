"""How the owner's tool files and MCP servers are doing."""

import streamlit as st

from playground.agent.tool_sources.own import SOURCES, ToolFile
from playground.i18n import _
from playground.ui.session.viewer import Viewer
from playground.ui.widgets import error, literal
from playground.wording import word

WATCH_SECONDS = 1


def problems(viewer: Viewer) -> None:
    for number, source in enumerate(SOURCES if viewer.is_owner else ()):
        if source.starting:
            st.caption(literal(_("The MCP server “{server}” is starting…", server=source.name)))
        elif source.problem:
            error(source.problem)
            if not isinstance(source, ToolFile):
                st.button(_("Connect again"), key=f"connect_{number}", on_click=source.refresh, args=[True])


def watch(viewer: Viewer, announce: bool) -> None:
    """Redraw the page when a file is saved or a server has started, and announce each new problem."""
    if not viewer.is_owner or not SOURCES:
        return
    drawn = _state()
    told = st.session_state.get("tool_problems", [])
    st.session_state.tool_problems = [word(s.problem.code, s.problem.facts) for s in SOURCES if s.problem]
    for text in st.session_state.tool_problems:
        if announce and text not in told:
            st.toast(literal(text), icon=":material/error:", duration="long")

    @st.fragment(run_every=WATCH_SECONDS)
    def look() -> None:
        if _state() != drawn:
            st.rerun()

    with st.container(key="unseen_tool_watch"):
        look()


def _state() -> list[object]:
    for source in SOURCES:
        source.refresh()
    # A file's list is replaced when it is saved, but a server's at every call.
    return [
        (s.starting, str(s.problem), id(s.tools) if isinstance(s, ToolFile) else [t.name for t in s.tools])
        for s in SOURCES
    ]
