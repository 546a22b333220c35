"""The toolbar's list of tools, and the boxes that edit their descriptions."""

from collections.abc import Callable

import streamlit as st

from playground.agent.choices import tool_names
from playground.agent.tool_sources.own import own_tools
from playground.agent.tool_sources.toolbox import tool_schema
from playground.i18n import _
from playground.tools import TOOLS
from playground.ui.controls import files, tool_sources
from playground.ui.controls.binding import member
from playground.ui.markup import clip
from playground.ui.session.viewer import Viewer
from playground.ui.widgets import bound, literal

LONGEST_DESCRIPTION = 5000
LONGEST_SUMMARY = 50
TOOLS_PAGE = "pages/tools.py"


def choosable(viewer: Viewer) -> list[str]:
    """A chosen tool whose source is away stays in the list, so that it can be taken out."""
    return list(dict.fromkeys([*tool_names(viewer.setup, viewer.person), *viewer.setup.tools]))


def origins(viewer: Viewer) -> dict[str, str]:
    """A badge for each tool that is not built in."""
    sources = {name: own.source.name for name, own in own_tools().items()} if viewer.is_owner else {}
    sources |= {
        mock.name: _("mock, not saved") if viewer.mocks.is_borrowed(mock.name) else _("mock")
        for mock in viewer.setup.mocks
    }
    return {name: f":violet-badge[{literal(clip(source, 30))}]" for name, source in sources.items()}


def menu(viewer: Viewer) -> None:
    tool_sources.problems(viewer)
    names, badges = choosable(viewer), origins(viewer)
    summaries = {name: own.tool.description for name, own in own_tools().items() if name in badges}
    summaries |= {mock.name: mock.description for mock in viewer.setup.mocks}
    for name in (name for name in names if name not in TOOLS):
        summary = literal(clip(summaries.get(name, "").strip().partition("\n")[0], LONGEST_SUMMARY))
        badge = badges.get(name, f":orange-badge[{_('not available')}]")
        st.checkbox(f"`{name}` {summary} {badge}", **member(viewer, "tools", name, names))
    for name, spec in TOOLS.items():
        is_lent = viewer.loan and viewer.loan.lends_tool(name, viewer.keyring)
        ready = is_lent or all(map(viewer.keyring.ready, spec.services))
        badge = "" if ready else f" :orange-badge[{_('needs a key')}]"
        st.checkbox(f"`{name}` {_(spec.summary)}{badge}", **member(viewer, "tools", name, names))
    files.panel(viewer)
    if not (viewer.study or st.context.is_embedded):
        st.page_link(TOOLS_PAGE, label=_("Try a tool, or make a mock tool"), icon=":material/science:")


def descriptions(viewer: Viewer) -> None:
    with st.expander(_("Edit the tools' descriptions"), width=420):
        st.caption(
            _("A model knows a tool only by its name, parameters and description. Empty a box to reset it.")
        )
        uploads = files.in_use(viewer)
        for name in viewer.setup.tools:
            original = tool_schema(name, viewer.setup.mocks, viewer.owner, uploads).get("description", "")
            shown = viewer.setup.descriptions.get(name, original)
            widget = bound(f"description_{name}", shown, _describer(viewer, name, original))
            st.text_area(f"`{name}`", max_chars=LONGEST_DESCRIPTION, **widget)


def _describer(viewer: Viewer, name: str, original: str) -> Callable[[str], None]:
    def describe(text: str) -> None:
        others = {tool: words for tool, words in viewer.setup.descriptions.items() if tool != name}
        viewer.choose(descriptions=others | ({name: text} if text.strip() not in ("", original) else {}))

    return describe
