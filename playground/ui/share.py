"""The Share dialog: a link to the run, a link to the setup, downloads, and a project."""

from collections.abc import Mapping
from urllib.parse import urlsplit

import htpy as h
import streamlit as st

from playground.access import is_local
from playground.choices import write_setup
from playground.i18n import N_, _, ngettext
from playground.refusal import Refusal
from playground.sharing import documents, link
from playground.sharing.recording import Recording, dump
from playground.trace.events import Topology
from playground.trace.frame import Frame
from playground.ui import export, markup
from playground.ui.chat import Chat
from playground.ui.viewer import HIDEABLE, Viewer
from playground.ui.widgets import download, error, explained


def open_dialog(viewer: Viewer, frame: Frame | None, topology: Topology) -> None:
    def draw() -> None:
        names = [_("This run"), _("The setup alone"), _("Downloads"), _("Export")]
        run_tab, setup_tab, files_tab, export_tab = st.tabs(names, default=names[0 if frame else 1])
        with run_tab:
            if frame:
                _run(frame)
            else:
                st.caption(_("Ask something first. Then a link can replay the run, step by step."))
        with setup_tab, explained():
            _setup(viewer)
        with files_tab:
            if frame:
                _trace_file(frame, "files")
                download(_("Transcript (Markdown)"), "transcript.md", documents.transcript(frame.branch))
            download(_("Diagram (Mermaid)"), "diagram.mmd", documents.mermaid(topology))
        with export_tab, explained():
            export.draw(viewer, frame)

    viewer.open_dialog(N_("Share"), draw)


def _trace_file(frame: Frame, place: str) -> None:
    assert frame.branch.tip
    whole = Recording(frame.branch.trace, frame.branch.tip.number, frame.position)
    download(
        _("Trace file (JSON, with every branch)"), "trace.json", lambda: dump(whole), key=f"trace_{place}"
    )


def _run(frame: Frame) -> None:
    has_earlier_turns = frame.branch.turn_start(frame.branch.last) > 0
    last_turn = has_earlier_turns and st.toggle(_("The last turn alone"))
    try:
        recording = link.for_link(frame, last_turn)
        parameters = link.pack(recording)
        link.address(_here(), parameters)
    except Refusal as refusal:
        error(refusal)
        _trace_file(frame, "run")
        return
    with st.container(key="revealed"):
        st.html(str(_revealed(recording)))
    _offer(parameters)


def _revealed(recording: Recording) -> h.Element:
    trace, branch = recording.trace, recording.branch
    last = Frame(branch, branch.last)
    setups = [run.setup for run in trace.runs]
    facts = {
        _("Model"): [setup.model for setup in setups],
        _("Graph"): [setup.graph for setup in setups],
        _("Tools"): [tool for setup in setups for tool in setup.tools],
        **({_("Mock tools"): mocks} if (mocks := [m.name for setup in setups for m in setup.mocks]) else {}),
        _("System prompt"): [markup.clip(setup.system_prompt, markup.LONGEST_SHOWN) for setup in setups],
    }
    summary = ngettext(
        "Anyone with the link sees this {n} message, with each step's state, request and timing.",
        "Anyone with the link sees these {n} messages, with each step's state, request and timing.",
        len(last.messages),
    )
    return h.div(".comparison")[
        h.p[h.b[summary], " ", _("It holds no key, no source code and no other branch.")],
        [node for turn in branch.turns(branch.last) for _key, node in Chat(last).turn(turn)],
        h.table(".steps")[
            [h.tr[h.th[name], h.td[", ".join(dict.fromkeys(each))]] for name, each in facts.items()]
        ],
        h.details[
            h.summary[_("Everything in the link")], h.pre(".code")[markup.clip(dump(recording), 100_000)]
        ],
    ]


def _setup(viewer: Viewer) -> None:
    st.caption(
        _("This link opens the playground with your choices. It holds no key or URL, and starts no run.")
    )
    question = st.text_input(_("A question to put in the box"), max_chars=2000).strip()
    labels = {name: _(label) for name, label in HIDEABLE.items()}
    hidden = st.multiselect(
        _("Controls to hide"), labels, format_func=labels.__getitem__, placeholder=_("None")
    )
    parameters = write_setup(viewer.setup, whole=True) | {"question": question, "hide": ",".join(hidden)}
    _offer({name: value for name, value in parameters.items() if value or name not in ("question", "hide")})


def _here() -> str:
    url = urlsplit(st.context.url or "http://localhost:8501")
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.removesuffix('/~/+/')}"


def _offer(parameters: Mapping[str, str]) -> None:
    address = link.address(_here(), parameters)
    st.code(address, language=None)
    if is_local(urlsplit(address).hostname or ""):
        st.caption(_("This address is local. The part from `?` on opens on any server of the playground."))
    with st.expander(_("Embed it in a page")):
        frame = h.iframe(src=f"{address}&embed=true", width="100%", height="640", title="Agent Playground")
        st.code(str(frame), language=None)
