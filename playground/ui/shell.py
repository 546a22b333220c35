"""What every page has around it: navigation, styles, the language, and the viewer."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from playground.engine.visitors import for_visitor
from playground.i18n import LANGUAGES, _
from playground.ui import bridge, tool_sources, warming
from playground.ui.pacing import give_way
from playground.ui.tool_menu import TOOLS_PAGE
from playground.ui.viewer import Viewer, current_viewer
from playground.ui.widgets import bound, error, segments

LIVE = "pages/live.py"
# A narrower frame needs the header, for the button that opens the state.
NO_HEADER = "@media (min-width: 768px) { :root { --header: 0.5rem; } header { display: none !important; } }"


def _navigation() -> st.Page:
    # No icons: Streamlit would make each the favicon, and fetch it from Google.
    pages = [
        st.Page(LIVE, title=_("Playground"), default=True),
        st.Page("pages/lessons.py", title=_("Lessons")),
        st.Page("pages/gallery.py", title=_("Gallery")),
        st.Page(TOOLS_PAGE, title=_("Tools")),
        st.Page("pages/history.py", title=_("History")),
    ]
    st.session_state.navigated = True
    return st.navigation(pages, position="hidden" if st.context.is_embedded else "top")


def run() -> None:
    if viewer := st.session_state.get("viewer"):
        give_way(viewer.conversation)  # to the run that a callback has just begun
    st.set_page_config(
        page_title="Agent Playground", page_icon=bridge.ICON, layout="wide", initial_sidebar_state=320
    )
    current_viewer().speak()
    _navigation().run()


def _name_drawer(alone: str, with_state: str, more_css: str = "") -> None:
    """On a phone the sidebar is a drawer, whose button Streamlit leaves without a word."""
    st.html(
        f'<style>:root {{ --drawer: "{alone}"; --drawer-with-state: "{with_state}"; }} {more_css}</style>'
    )


def show(page: Callable[[Viewer], None], is_lessons: bool = False, is_tools: bool = False) -> None:
    if not st.session_state.pop("navigated", False):
        # On a cold server, a deep link runs its page without app.py. Any navigation ends that.
        _navigation()
        st.rerun()
    viewer = current_viewer()
    if not is_lessons:
        viewer.leave_lesson()
    viewer.write_language()
    bridge.mount(viewer)
    if st.context.is_embedded:
        _name_drawer(_("State"), _("State"), NO_HEADER)
    else:
        _name_drawer(_("Pages"), _("State and pages"))
        with st.container(key="language", width="content"):
            segments(
                _("Language"),
                LANGUAGES,
                bound("language", viewer.language, partial(setattr, viewer, "language")),
            )
    with st.container(key="problems"):
        for refusal in viewer.site.problems:
            error(refusal if viewer.is_owner else for_visitor(refusal))
    tool_sources.watch(viewer, announce=not is_tools)
    page(viewer)
    warming.after_first_page()
