"""The ways to ask: examples on the empty screen, the input, and the switches that pause a run."""

from functools import partial

import htpy as h
import streamlit as st

from playground.agent.graph_sources.registry import find_graph
from playground.i18n import N_, _
from playground.trace.events import Topology
from playground.ui.controls import files, own_graph
from playground.ui.controls.binding import choice, member
from playground.ui.markup import button
from playground.ui.session.pickers import Pickers
from playground.ui.session.viewer import Viewer
from playground.ui.widgets import literal

TWO_CITIES = N_("Which is warmer, Beijing or Hangzhou?")
LOOP_EXAMPLES = [
    N_("Hello"),
    N_("What is the weather in Shanghai?"),
    TWO_CITIES,
    N_("What is 23 * 19 + 7?"),
    "杭州和北京的气温相差多少度？",
]


def ask(viewer: Viewer, question: str) -> None:
    viewer.question = ""
    # A refused question goes back into the box. Streamlit ignores the same text twice, so a space differs.
    is_repeat = question == st.session_state.get("refill")
    padded = question.removesuffix(" ") if question.endswith(" ") else question + " "
    _refill(padded if is_repeat else question)
    with viewer.catching_refusals():
        viewer.ask(question)
        _refill(None)


def _refill(text: str | None) -> None:
    st.session_state.question = st.session_state.refill = text


def examples(viewer: Viewer) -> None:
    pickers = viewer.pickers

    def be_the_model(question: str) -> None:
        pickers.choose(model="human")
        ask(viewer, question)

    st.subheader(_("Watch an agent work, step by step"), anchor=False)
    source = find_graph(pickers.setup.graph)
    for caption in source.captions():
        st.caption(literal(caption))
    if not source.summary:  # Nothing is known of what it can answer.
        return
    st.caption(f"`{pickers.setup.graph}`: {_(source.summary)}")
    usual = map(_, source.examples or LOOP_EXAMPLES)
    on_files = [] if source.examples else files.examples(viewer)
    for question in [*on_files, *usual][: len(LOOP_EXAMPLES)] if on_files else usual:
        st.button(literal(question), on_click=ask, args=[viewer, question])
    if source.examples:
        return
    st.button(
        _("Or be the model yourself"),
        icon=":material/person:",
        type="tertiary",
        on_click=be_the_model,
        args=[_(TWO_CITIES)],
    )


def further_example(viewer: Viewer) -> str:
    """The first of the graph's examples that this conversation has yet to ask, as a block of the chat."""
    asked = {run.started.question for run in viewer.stage.trace.runs}
    examples = map(_, find_graph(viewer.pickers.setup.graph).examples)
    question = next((question for question in examples if question not in asked), "")
    return question and str(
        h.div(".again")[_("Try next:"), button(question, {"do": "ask", "question": question})]
    )


def question_box(viewer: Viewer, is_locked: bool) -> None:
    if not viewer.pickers.shape.inputs.has_chat:
        own_graph.input_form(viewer, partial(ask, viewer))
        return
    if viewer.question:
        _refill(viewer.question)
        # An arriving page is about to be drawn again, and needs the question then too.
        if not viewer.is_arriving:
            viewer.question = ""
    st.chat_input(
        _("Predict first") if is_locked else _("Ask the agent…"),
        key="question",
        disabled=is_locked,
        on_submit=lambda: ask(viewer, st.session_state.question),
    )


def pause_switches(pickers: Pickers, topology: Topology) -> None:
    st.toggle(_("Step mode"), **choice(pickers, "step_mode"))
    st.toggle(_("Approve tool calls"), **choice(pickers, "approve"))
    nodes = [node.id for node in topology.nodes if node.kind in ("model", "tool", "other")]
    count = len(set(nodes) & set(pickers.setup.breakpoints))
    label = _("Breakpoints ({n})", n=count) if count else _("Breakpoints")
    with st.popover(label, type="tertiary", key="breakpoints_menu"):
        for node in nodes:
            st.checkbox(
                literal(_("Pause before {node}", node=node)), **member(pickers, "breakpoints", node, nodes)
            )
