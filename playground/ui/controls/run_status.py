"""The panel between the chat and its input: what the run is waiting for, or what went wrong."""

import streamlit as st

from playground.i18n import _
from playground.trace.frame import Frame
from playground.trace.log import Run
from playground.ui.controls import keys, paused, whatif
from playground.ui.controls.run_buttons import go_on, run_button, why_not
from playground.ui.session.viewer import Viewer
from playground.ui.widgets import literal
from playground.wording import ending_detail, word_ending


def panel(viewer: Viewer, frame: Frame | None, busy: bool) -> None:
    stage = viewer.stage
    frame = frame and frame.at(frame.branch.last)  # wherever the cursor is, so that a form keeps its text
    run = frame.closing_run if frame else None
    fault = run.ended.fault if run and run.ended and not busy and not stage.recording else None
    if fault:  # It is shown below, so a refusal for the same reason would only repeat it.
        viewer.notices = [n for n in viewer.notices if (n.code, n.facts) != (fault.code, fault.facts)]
    faults_shown = [each.code for each in (fault, *viewer.notices) if each]
    viewer.show_notices(None if stage.recording else viewer.pickers.unloadable)
    if stage.recording:
        return
    if not viewer.pickers.shape.is_fixed:
        keys.what_is_missing(viewer, faults_shown)

    if busy or not frame or not run or not run.ended:
        return
    if run.paused:
        if run.ended.interrupts and len(frame.waiting_calls) > 1:  # an answer repeats the calls beside it
            whatif.warn_of_side_effects(*whatif.begun(frame))
        paused.panel(viewer, frame, run, run.ended.interrupts)
    elif run.ended.outcome != "answered":
        _unfinished(viewer, frame, run)


def _unfinished(viewer: Viewer, frame: Frame, run: Run) -> None:
    assert run.ended
    text = literal(word_ending(run))
    if detail := ending_detail(run):
        text += f"\n\n> {literal(detail)}"
    if run.ended.outcome == "step_limit" and "never_stops" in viewer.pickers.setup.faults:
        text += " " + _("The endless loop is still switched on, under Break it.")
    alert = {"error": st.error, "step_limit": st.warning}.get(run.ended.outcome, st.info)
    alert(text)
    if run.ended.fault and run.ended.fault.code == "lent_step_limit":
        return
    whatif.note_kept_graph(viewer.pickers, run)
    if run.open_tasks:
        whatif.warn_of_side_effects(*whatif.begun(frame))
    was_answered = any(each.started.answers and not each.has_advanced for each in run.attempts)
    with st.container(horizontal=True, gap="xsmall"):
        if run.ended.outcome == "step_limit":
            retry = run_button(_("Continue"), run, icon=":material/play_arrow:")
        else:
            retry = run_button(_("Retry"), run, icon=":material/refresh:")
        again = was_answered and bool(run.open_tasks) and run_button(_("Answer again"), run)
    if retry or again:
        go_on(viewer, run, lambda: viewer.stage.conversation.retry(viewer.caller, run, ask_again=again))
    why_not()
