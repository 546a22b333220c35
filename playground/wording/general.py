"""Faults of input, links, hosting, storage and runs."""

from playground.i18n import N_

FAULTS = {
    # Refused before a run
    "missing_key": N_("{service} needs a key. Paste one under Keys, or set {variable} in .env."),
    "key_withheld": N_(
        "The key in {variable} goes only to its configured URL. Under Keys, clear the {service} URL"
        " or paste a key for it."
    ),
    "garbled_key": N_(
        "The {service} key has a space or a non-English character in it, or is too long. Copy it again."
    ),
    "bad_url": N_("The {service} URL is not a plain http(s) address. Give one like https://host/v1."),
    "unknown_graph": N_("There is no graph named “{name}”. Choose one of: {known}."),
    "unknown_tool": N_("There is no tool named “{name}”. Choose from: {known}."),
    "unknown_model": N_(
        "“{name}” is not a model. Write demo, human or provider:model, with one of: {providers}."
    ),
    "retired_model": N_("DeepSeek has retired {name}. Use {successor} with thinking {thinking}."),
    "bad_step_limit": N_("The step limit must be a whole number from 1 to {limit}."),
    "bad_setting": N_("“{value}” is not a valid {name}, so it was ignored. Correct it and try again."),
    "empty_question": N_("The question is empty. Type something to ask."),
    "too_long": N_("This text has {length:,} characters. Shorten it to {limit:,} or fewer."),
    "bad_json": N_("This is not valid JSON: {detail}. Mend it and try again."),
    "too_deep": N_("This JSON is nested more than {limit} levels deep. Flatten it and try again."),
    "not_an_object": N_('Arguments must be a JSON object, such as {{"city": "Beijing"}}.'),
    "bad_value": N_("{name} cannot take this value: {detail}. Change it and try again."),
    "bad_arguments": N_("{name} would refuse these arguments: {detail}. Change them and try again."),
    "empty_reply": N_("The reply is empty. Write an answer, or add a tool call."),
    "empty_title": N_("The name is empty. Type a name for the conversation."),
    "busy": N_("This conversation is still running, here or elsewhere. Wait for it, or stop it first."),
    "moved_on": N_("This run was already carried on in another tab. Go on from what the page now shows."),
    "deleted": N_("This conversation was deleted in another tab. Press New to start another."),
    "bad_config": N_("{file} cannot be read: {detail}. Mend the file and start again."),
    "bad_variable": N_("{variable} has a value that cannot be used. Set it to something like {example}."),
    "bad_file": N_("{file} cannot be used: {detail}. Check the path and try again."),
    "unknown_lesson": N_("There is no lesson named “{name}”. Pick one below."),
    "bad_lesson": N_("The lesson in {file} was left out: {detail}. Mend it, and start the app again."),
    "bad_check": N_("This lesson's check failed ({detail}). Tell its author. Your runs are kept."),
    # Links and trace files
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
    # Visitors and lent keys
    "owner_only": N_(
        "{service} runs on the host's machine, which is closed to visitors. Pick another model."
    ),
    "server_busy": N_("This server has as many runs going as it allows. Wait a moment, then try again."),
    "too_many_runs": N_("You already have {limit} runs going. Wait for one to end, or stop it."),
    "expired": N_(
        "This conversation has expired, or was deleted in another tab. Press New to start another."
    ),
    "server_storage": N_(
        "This server cannot read or save conversations just now. Try again later, or tell its host."
    ),
    "passcode_needed": N_(
        "The host's keys need the class passcode. Type it under Keys, or use the demo model or your own key."
    ),
    "wrong_passcode": N_("That is not the class passcode. Check it with the host, and type it again."),
    "too_many_guesses": N_(
        "Too many wrong passcodes were tried on this server. Wait a minute, then try again."
    ),
    "visitor_budget_spent": N_(
        "You have used today's {limit:,} calls on the host's keys. Use the demo model and keyless tools,"
        " paste your own key under Keys, or come back after 00:00 UTC."
    ),
    "daily_budget_spent": N_(
        "Visitors have used all of today's {limit:,} calls on the host's keys. Use the demo model and"
        " keyless tools, paste your own key under Keys, or come back after 00:00 UTC."
    ),
    "loan_busy": N_(
        "The host's keys are busy with other runs ({limit} at once). Wait a moment and try again,"
        " or use the demo model."
    ),
    "lent_question_too_long": N_(
        "This question has {length:,} characters, and the host's keys take {limit:,}."
        " Shorten it, or use the demo model or your own key."
    ),
    "lent_context_full": N_(
        "This request has {length:,} characters, and the host's keys take {limit:,}."
        " Shorten the prompt, start a new conversation, or use your own key."
    ),
    "lent_step_limit": N_(
        "The run used the {limit} steps that the host's keys allow, without an answer."
        " Ask something simpler, or use the demo model or your own key."
    ),
    "loan_broken": N_(
        "The host's key or address for {model} is not working. Tell the host, and use the demo model"
        " or your own key until then."
    ),
    # Storage
    "disk_full": N_(
        "The disk is full, so {path} cannot grow. What was saved is intact. Free some space and retry."
    ),
    "damaged_database": N_(
        "{path} is damaged, and was left as it is. Move it away or restore a backup, then start again."
    ),
    "not_saving": N_("Until then the playground works, but conversations last only while it runs."),
    "newer_database": N_("{path} was written by a newer Agent Playground. Upgrade to open it."),
    "storage": N_(
        "{path} cannot be used: {detail}. Mend that, or set PLAYGROUND_DATA_DIR to another folder."
    ),
    "postgres_missing": N_(
        "PLAYGROUND_DATABASE_URL is set, but the PostgreSQL driver is not installed."
        ' Install the playground with its extra: pip install ".[postgres]".'
    ),
    "database_unreachable": N_(
        "The PostgreSQL database cannot be reached ({detail}). Check that it is running,"
        " and PLAYGROUND_DATABASE_URL, then try again."
    ),
    "database_lost": N_("The connection to PostgreSQL broke. What was saved is intact. Try again."),
    "database_fault": N_("PostgreSQL refused: {detail}. Mend that in the database, then try again."),
    "cut_off": N_(
        "The run was cut off when its process ended. Finished steps are kept. Retry, or ask again."
    ),
    # Runs
    "malformed_call": N_(
        "The model's arguments were cut off or are not JSON, so the call did not run. Retry, or edit them."
    ),
    "crash": N_("The graph raised an error, shown below. Retry, or edit an earlier step."),
}
