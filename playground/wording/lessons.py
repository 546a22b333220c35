"""Faults of lessons."""

from playground.i18n import N_

FAULTS = {
    "unknown_lesson": N_("There is no lesson named “{name}”. Pick one below."),
    "bad_lesson": N_("The lesson in {file} was left out: {detail}. Mend it, and start the app again."),
    "bad_check": N_("This lesson's check failed ({detail}). Tell its author. Your runs are kept."),
    "check_returned_nothing": N_(
        "The check of task {task} returned nothing. It must return a dict, even an empty one, or raise Miss. "
        "Tell the lesson's author. Your runs are kept."
    ),
    "check_returned_no_dict": N_(
        "The check of task {task} returned a value of type {kind}. It must return a dict or raise Miss. "
        "Tell the lesson's author. Your runs are kept."
    ),
}
