"""A conversation outlives the key that was pasted while it went on."""

from types import SimpleNamespace

import pytest

from playground.keys import Keyring
from playground.ui.session.gate import gate_for, note_pasted

OLD, NEW = "0a1b2c3d4e5f60718293", "f9e8d7c6b5a493827160"


def pickers(name, is_owner=False):
    """Someone who has no key under Keys just now."""
    user = SimpleNamespace(id=name, is_owner=is_owner, keyring=Keyring({}, {}), admitted=False)
    return SimpleNamespace(user=user, filled=lambda form: {})


@pytest.mark.parametrize("is_owner", [True, False])
def test_a_key_that_was_replaced_or_cleared_is_still_removed(is_owner):
    ada = pickers(f"ada {is_owner}", is_owner)
    for key in (OLD, f" {NEW} ", ""):
        note_pasted(ada.user, "openweather", key)
    gate = gate_for(ada)
    assert gate.clean(f"Is {OLD} or {NEW} valid?") == "Is [key] or [key] valid?"
    assert "OPENWEATHER_API_KEY" in gate.report


def test_nobody_can_test_guesses_at_a_key_that_another_pasted():
    note_pasted(pickers("bo").user, "openweather", OLD)
    assert gate_for(pickers("cy")).clean(OLD) == OLD
    assert gate_for(pickers("bo")).clean(OLD[:-1]) == OLD[:-1]  # The next person may use the same browser.
