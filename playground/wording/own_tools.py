"""Faults of the user's own tools, MCP servers and mock tools."""

from playground.i18n import N_

FAULTS: dict[str, str] = {
    "no_tools_in_file": N_("{file} has no tools. Put LangChain's @tool above a function, and save the file."),
    "tool_named_twice": N_("{file} has two tools named “{name}”. Rename one, and save the file."),
    "no_tool_schema": N_(
        "The parameters of “{name}” in {file} have no JSON Schema: {detail}. Give them types that JSON has."
    ),
    "tool_export": N_(
        "{name} comes from {source}, whose tools cannot be exported. Export without it, or put a mock tool "
        "in its place."
    ),
    "mcp_missing": N_(
        "MCP servers need packages that are not installed. In the playground's folder, run: "
        'pip install -e ".[mcp]"'
    ),
    "mcp_not_json": N_(
        "{file} stops being JSON at line {line}, column {column}. Look for a comment, a comma too many or "
        "too few, a single backslash or the wrong kind of quotes."
    ),
    "no_mcp_servers": N_("{file} names no server. List the servers by name in an object under “mcpServers”."),
    "too_many_mcp_servers": N_("{file} has more than {limit} servers. Remove some and start again."),
    "bad_mcp_entry": N_(
        "The server “{server}” in {file} cannot be read ({detail}). Mend it and start again."
    ),
    "mcp_command_or_url": N_(
        "The server “{server}” in {file} needs either a “command”, or a “url” that begins with http:// or "
        "https://. Give it one of them and start again."
    ),
    "mcp_variable": N_(
        "The MCP server “{server}” needs the variable {variable}. Set it in the environment or in .env, and "
        "start again."
    ),
    "mcp_not_started": N_(
        "The MCP server “{server}” did not start ({detail}). Check its command ({command}), its arguments "
        "and its folder. Anything that it printed is in the terminal."
    ),
    "mcp_unreachable": N_(
        "The MCP server “{server}” cannot be reached ({detail}). Check that it is running, and its URL and "
        "headers."
    ),
    "mcp_starting": N_(
        "There is no tool named “{name}” yet, and the MCP server “{server}” is still starting. Try again in "
        "a moment."
    ),
    "no_tool_name": N_("The tool has no name. Type one, such as book_flight."),
    "bad_tool_name": N_(
        "“{name}” cannot be a tool's name. Use 1 to {limit} English letters, digits, _ or -."
    ),
    "tool_name_taken": N_("There is already a tool named “{name}”. Choose another name."),
    "mock_differs": N_(
        "Your saved “{name}” is not the one that you began from: it was changed in another tab, or this one "
        "came with a link. Save again to replace it, or choose another name."
    ),
    "too_many_mocks": N_("There can be at most {limit} mock tools. Delete one first."),
    "mocks_too_large": N_(
        "The mock tools have {length} characters together, and the limit is {limit}. Shorten a reply."
    ),
    "mock_schema_too_large": N_(
        "The parameters' schema can have at most {limit} characters and {depth} levels. Make it simpler."
    ),
    "mock_schema_not_object": N_(
        "The parameters must be the JSON Schema of an object. Give it the type “object”, and list the "
        "parameters under “properties”."
    ),
    "bad_mock_schema": N_("The parameters are not a valid JSON Schema ({detail}). Mend that place."),
    "mock_keyword": N_(
        "A mock tool's schema cannot use “{keyword}” there. Put a parameter under “properties”, and a rule "
        "in the parameter's description."
    ),
    "bad_parameter_name": N_("Parameter {number} needs a name that no other has. Name it, or remove it."),
    "trial_too_slow": N_(
        "{name} gave no result in {seconds} seconds. Try again, or raise PLAYGROUND_TOOL_SECONDS."
    ),
    "trial_paused": N_("{name} paused to ask a person. Use it in a conversation, where you can answer."),
}
