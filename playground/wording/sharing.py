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
    "setup_too_long": N_(
        "These choices are too long for a link, which holds {limit:,} characters."
        " Shorten the prompt, or switch off some mock tools."
    ),
    "too_big_to_share": N_(
        "The trace file would be larger than {limit} MB, which no playground opens."
        " Share the transcript, or ask again in a new conversation."
    ),
    "too_many_secrets": N_(
        "This run holds over {limit:,} characters that look like secrets, which is too many to remove."
        " Share a run without that data."
    ),
    "cannot_share": N_("No playground could open this trace ({detail}). Share the transcript instead."),
    "bad_base_url": N_(
        "The base URL is not a plain http(s) address. Give one like https://my-app.streamlit.app."
    ),
    "no_finished_turn": N_(
        "No question has been answered or paused by this point of the recording. Move on, or close it."
    ),
    "graph_not_here": N_(
        "This server does not have the graph “{name}”. You can watch the recording, or close it."
    ),
    "pause_left_out": N_(
        "This link leaves out parts of the state, so its paused turn cannot go on."
        " Ask its sender for the whole conversation."
    ),
    "recorded": N_("This turn came from a recording, so it cannot be changed. Ask its question again first."),
}

# Options of a command that cannot apply.
FAULTS |= {
    "graph_brings_its_own": N_(
        "{option} cannot apply to {name}, which brings its own model and tools. Leave {option} out,"
        " or give a function build(model, tools, system_prompt) as the graph."
    ),
    "graph_has_no_context": N_(
        "--context cannot apply to {name}, which has no runtime context."
        " Leave --context out, or give your graph a context_schema."
    ),
    "graph_not_offered": N_(
        "{option} cannot apply, since it does not offer the graph {name}."
        " Leave {option} out, or choose one of its graphs with --graph: {known}."
    ),
    "url_with_config": N_(
        "--url and --config cannot both apply, since one graph runs. Leave one of them out."
    ),
    "no_tool_chosen": N_(
        "No tool of {file} is chosen, so it cannot apply. Add --tools {known}, or some of these."
    ),
    "stored_graph_missing": N_(
        "This conversation last ran on {name}, which is not a built-in graph."
        " Name that graph again with --graph, --config or --url, or choose another with --graph."
    ),
}
