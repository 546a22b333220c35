"""Faults of running the user's own graphs."""

from playground.i18n import N_

FAULTS = {
    "record_failed": N_("The node {node} failed: {detail}. The run is recorded up to there."),
    "own_crash": N_("Your code raised an error at {place}, shown below. Mend it and save, then Retry."),
    "not_a_state_graph": N_(
        "{name} is not a compiled StateGraph, so it has no nodes to draw. Call it from a node of one."
    ),
    "input_not_json": N_(
        "This graph takes no chat messages. Give its input as a JSON object, such as {example}."
    ),
    "input_unknown": N_("The graph has no input named {name}. Use these: {known}."),
    "input_missing": N_("The graph needs the input {name}. Fill it in, and ask again."),
    "context_unknown": N_("The graph's context has no field named {name}. Use these: {known}."),
    "context_missing": N_("The graph's context needs {name}. Fill it in under Context, or give --context."),
    "node_gone": N_(
        "The graph no longer has the node {node}, which was to run next. "
        "Put it back, or ask the question again."
    ),
    "remote_handoff_edit": N_(
        "With this result edited, the server finds no node to run next: the tool chose one itself, "
        "by a Command. Edit the call's arguments instead, or load the graph from its file."
    ),
    "inner_step_limit": N_(
        "A graph reached its own step limit ({limit}) without an answer. "
        "Continue, or raise the recursion_limit in its code."
    ),
    "cannot_reject": N_(
        "The playground cannot hold back a call in {node}, which is no local ToolNode. "
        "Edit the arguments, or press Stop."
    ),
}
