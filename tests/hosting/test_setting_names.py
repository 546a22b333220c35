import os
import re

import pytest

from playground.hosting import setting_names
from playground.hosting.lending import LIMITS, read_lending
from playground.hosting.setting_names import KNOWN, check_settings
from playground.settings import DOTENV, SECRETS, load_environment
from playground.wording import word
from tests.driving import ROOT

PASSCODE = "PLAYGROUND_LEND_PASSCODE"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Reads the settings as the server does, with `text` in the environment or in a file."""
    monkeypatch.setattr(os, "environ", {})
    setting_names._warn_once.cache_clear()

    def start(place, text):
        if place == "environment":
            os.environ.update(line.split("=") for line in text.splitlines())
        else:
            (tmp_path / place).parent.mkdir(exist_ok=True)
            (tmp_path / place).write_text(text)
        check_settings(tmp_path)  # as the command does, before the server starts
        load_environment(tmp_path)
        return [word(mistake.code, mistake.facts) for mistake in check_settings(tmp_path)]

    return start


@pytest.mark.parametrize(
    ("place", "text", "nearest"),
    [
        ("environment", "PLAYGROUND_LEND_PASSWORD=sesame", PASSCODE),
        ("environment", "PLAYGROUND_PASSCODE=sesame", PASSCODE),
        ("environment", "playground_lend_pascode=sesame", PASSCODE),
        ("environment", "PLAYGROUD_LEND_PASSCODE=sesame", PASSCODE),
        ("environment", "AGENT_PLAYGROUND_LEND_PASSCODE=sesame", PASSCODE),
        ("environment", "LEND_PASSCODE=sesame", PASSCODE),
        ("environment", "PLAYGROUND_CALLS_PER_DAY=5", "PLAYGROUND_LEND_CALLS_PER_DAY"),
        (DOTENV, "Playground-Lend-Passcode=sesame", PASSCODE),
        (DOTENV, "PLAYGROUND_DATADIR=", "PLAYGROUND_DATA_DIR"),
        (DOTENV, f"{PASSCODE}: open sesame", PASSCODE),
        (DOTENV, f"{PASSCODE}:sesame", PASSCODE),
        (DOTENV, f'A=1\n{PASSCODE}="open sesame\n', PASSCODE),
        (SECRETS, 'PLAYGROUND_LEND_PASCODE = "sesame"', PASSCODE),
        (SECRETS, f'[connections.db]\n{PASSCODE} = "sesame"', PASSCODE),
        (SECRETS, '[playground.lend]\npasscode = "sesame"', PASSCODE),
    ],
)
def test_a_setting_that_would_not_be_read_is_named_with_the_nearest(start, caplog, place, text, nearest):
    [said] = start(place, text)
    assert nearest in said and "sesame" not in said.lower()
    assert caplog.messages.count(said) == 1
    assert "PLAYGROUND_MODE" not in os.environ


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("environment", "PLAYGROUND_MOD=public"),
        ("environment", "PLAYGROUND_MODE=local\nPLAYGROUND_PUBLIC=1"),
        ("environment", "PLAYGROUND_ACCESS=Public"),
        ("environment", "PLAYGROUND_MODE=pubic"),
        (DOTENV, "PLAYGROUND_MODE public"),
        (SECRETS, '[general]\nPLAYGROUND_MODE = "public"'),
    ],
)
def test_a_mistyped_mode_leaves_nobody_the_owner(start, place, text):
    assert any("is a visitor" in said for said in start(place, text))
    assert os.environ["PLAYGROUND_MODE"] in ("public", "pubic")


@pytest.mark.parametrize(
    ("place", "text", "passcode"),
    [
        ("environment", "playground_lend_passcode=sesame\nPLAYGROUND_MODE= Public", "sesame"),
        (SECRETS, f"{PASSCODE} = 2026-09-01\n[database]\nmode = 'ro'", "2026-09-01"),
        (DOTENV, f"# PLAYGROUND_OLD 1\nexport {PASSCODE} = 'a b'\nnot ours", "a b"),
        ("environment", "PLAYGROUND_TEST_DATABASE_URL=x\nPLAYGROUND=1\nMODE=dev\nDATABASE_URL=x", ""),
        ("environment", "PLAYGROUND_SERVICE_HOST=10.0.0.1\nPLAYGROUND_PORT=tcp://10.0.0.1:80", ""),
    ],
)
def test_what_is_read_or_is_not_ours_passes(start, place, text, passcode):
    assert start(place, text) == []
    os.environ["PLAYGROUND_LEND_MODELS"] = "qwen-plus"
    assert read_lending().passcode == passcode


def test_every_setting_in_the_source_and_the_docs_is_known():
    files = [*(ROOT / "playground").rglob("*.py"), *(ROOT / "docs").glob("*.md"), *ROOT.glob("README*.md")]
    text = " ".join(file.read_text("utf-8") for file in files)
    named = set(re.findall(r"\bPLAYGROUND_([A-Z_]*[A-Z])\b", text)) - {"TEST_DATABASE_URL"}
    assert named | {f"LEND_{name.upper()}" for name in LIMITS} <= set(KNOWN)
