"""Faults of uploaded files."""

from playground.i18n import N_

FAULTS = {
    "upload_kind": N_("{name} is not a kind of file that can be read. Save it as one of these: {known}."),
    "upload_too_large": N_("{name} is larger than {limit} MB. Split it, or upload a part."),
    "upload_too_long": N_("{name} holds more than {limit} million characters. Split it, or upload a part."),
    "upload_too_many": N_("{name} was not added: the limit is {limit} files. Remove one first."),
    "upload_too_many_tables": N_(
        "{name} would make more than {limit} tables. Remove a file, or some sheets."
    ),
    "upload_too_many_cells": N_("{name} spans more than {limit} cells. Delete some rows or columns."),
    "upload_too_wide": N_("{name} has more than {limit} columns. Delete some."),
    "upload_unpacks": N_("{name} unpacks to more than {limit} MB. Save the sheets that you need as CSV."),
    "upload_no_room": N_("{name} was not added: this server has no room for more files. Try again later."),
    "upload_busy": N_("{name} was not added: the server is busy with other files. Try again in a minute."),
    "upload_slow": N_("{name} could not be read in {seconds} s. Split it, or upload a part."),
    "upload_overwhelming": N_("{name} is damaged, or needs too much memory to read. Save a smaller copy."),
    "upload_empty": N_("{name} has nothing in it. Check that it was saved."),
    "upload_not_text": N_("{name} is not text in a known encoding. Save it as UTF-8."),
    "upload_broken": N_("{name} is damaged, or is not what its name says. Open it and save it again."),
    "upload_encrypted": N_("{name} needs a password. Save a copy without one."),
    "upload_scanned": N_(
        "{name} has no text, so it is probably a scan. Run text recognition (OCR) on it first."
    ),
    "upload_quotes": N_(
        "Line {line} of {name} has a quotation mark that is not closed where its cell ends. Mend it."
    ),
    "upload_ragged": N_(
        "Line {line} of {name} has {found} cells, but its header has {wanted}. Put quotes around values "
        "that hold the separator."
    ),
}
