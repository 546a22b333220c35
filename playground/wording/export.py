"""Faults of exporting a project."""

from playground.i18n import N_

FAULTS = {
    "own_graph_export": N_(
        "{name} is not a built-in graph: its author already has its code. Choose a built-in graph to export."
    ),
    "mcp_export": N_(
        "{name} is a tool of the MCP server {server}, whose settings may hold secrets, so it cannot be "
        "exported. Export without it, or put a mock tool in its place."
    ),
    "tools_file_not_alone": N_(
        "{file} imports {module}, which is your own code and would be left behind. "
        "Move that code into the file, or export without its tools."
    ),
    "key_in_tools_file": N_(
        "{file} has a key written in it ({name}). Read the key from the environment instead."
    ),
    "key_in_uploads": N_(
        "An uploaded file holds a key ({name}). Remove that file, or export without the file tools."
    ),
    "folder_in_use": N_("{folder} already exists and is not an empty folder. Name a new or empty one."),
    "folder_unwritable": N_("The project could not be written to {folder}: {detail}. Name another folder."),
}
