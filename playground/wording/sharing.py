"""Faults of links and trace files."""

from playground.i18n import N_

FAULTS = {
    "cut_link": N_("This link is cut short. Ask its sender for the whole link, or for the trace file."),
    "garbled_link": N_(
        "This link was changed on its way here. Ask its sender for it again, or for the trace file."
    ),
    "bad_trace": N_("This is not a trace that can be replayed ({detail}). Ask its sender to share it again."),
    "newer_trace": N_("This trace has format {version}, from a newer Agent Playground. Upgrade to open it."),
    "trace_too_big": N_("This trace is larger than {limit} MB. Ask its sender for a shorter part of it."),
    "link_too_long": N_(
        "This is too long for a link, which holds {limit:,} characters."
        " Share the file, or the last turn alone."
    ),
    "bad_base_url": N_(
        "The base URL is not a plain http(s) address. Give one like https://my-app.streamlit.app."
    ),
    "no_finished_turn": N_(
        "No question has been answered by this point of the recording. Move on, or close it."
    ),
    "graph_not_here": N_(
        "This server does not have the graph “{name}”. You can watch the recording, or close it."
    ),
    "recorded": N_("This turn came from a recording, so it cannot be changed. Ask its question again first."),
}
