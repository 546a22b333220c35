import os

import pytest

from playground.refusal import Refusal
from playground.settings import MAX_TEXT, checked_text, current_settings, data_dir, load_environment

KEY = "sk-0123456789abcdef"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})


def loaded():
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


@pytest.mark.parametrize("comment", ["", "# 我的密钥，不要分享\r\n"], ids=["plain", "comment"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_a_dotenv_is_read_as_notepad_saves_it(tmp_path, mark, encoding, comment):
    text = f'{mark}DEEPSEEK_API_KEY={KEY}\r\n{comment}OPENAI_API_KEY = "{KEY}" \r\nTAVILY_API_KEY=\r\n'
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    load_environment(tmp_path)
    assert loaded() == {"DEEPSEEK_API_KEY": KEY, "OPENAI_API_KEY": KEY}


def test_the_environment_comes_before_secrets_and_secrets_before_dotenv(tmp_path):
    (tmp_path / ".env").write_text("A=dotenv\nB=dotenv\nC=dotenv\nD=dotenv\n")
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/secrets.toml").write_text('A = "secret"\nB = "secret"\n[section]\nE = "x"\n')
    os.environ.update(A="environment", D="")
    load_environment(tmp_path)
    assert loaded() == {"A": "environment", "B": "secret", "C": "dotenv", "D": "dotenv"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("value", ["Dofa 👨‍🔧 ✅", "D:/数据", "é", "§±¶×÷¤" * 20], ids=range(4))
def test_a_short_dotenv_is_not_taken_for_another_encoding(tmp_path, value, encoding):
    (tmp_path / ".env").write_text(f'GREETING={value}\nOTHER="a b"\n', encoding)
    load_environment(tmp_path)
    assert loaded() == {"GREETING": value, "OTHER": "a b"}


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        (".streamlit/secrets.toml", f"KEY = {KEY}".encode(), "bad_config"),
        (".env", bytes(range(256)) * 4, "config_not_text"),
        (".env", f"KEY={KEY}\nFOLDER=D:/数据\n".encode("gbk"), "config_not_text"),
        (".env", f"KEY={KEY}\n".encode("utf-16-le"), "config_not_text"),
    ],
    ids=["unquoted", "binary", "code page", "no mark"],
)
def test_an_unreadable_file_is_named_but_not_quoted(tmp_path, name, content, code):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal, match=code) as refused:
        load_environment(tmp_path)
    assert refused.value.facts["file"].endswith(name.rpartition("/")[2])
    assert KEY not in str(refused.value)


def test_the_data_folder_can_be_chosen(tmp_path):
    assert data_dir().name == "agent-playground"
    os.environ.update(PLAYGROUND_DATA_DIR=" ~/talks ", HOME=str(tmp_path))
    assert data_dir() == tmp_path / "talks"


@pytest.mark.parametrize("text", ["0", "-1", "soon", "nan", "inf", "1e3"])
def test_a_stall_time_must_be_a_positive_number(text):
    os.environ["PLAYGROUND_STALL_SECONDS"] = text
    with pytest.raises(Refusal, match="bad_variable"):
        _ = current_settings().stall_seconds


def test_a_bad_value_spoils_only_its_own_setting_and_a_blank_one_is_the_default():
    os.environ.update(
        PLAYGROUND_VISITOR_MB="2.000", PLAYGROUND_VISITOR_RUNS=" 7 ", PLAYGROUND_TOOL_SECONDS=" "
    )
    settings = current_settings()
    assert (settings.visitor_runs, settings.tool_seconds) == (7, 60)
    with pytest.raises(Refusal) as refused:
        _ = settings.visitor_mb
    assert refused.value.facts == {"variable": "PLAYGROUND_VISITOR_MB", "example": "10"}


def test_a_name_in_small_letters_does_not_outrank_the_one_in_capitals():
    os.environ.update(PLAYGROUND_MODE="public", playground_mode="local")
    assert current_settings().mode == "public"


def test_text_is_limited_in_length_and_made_storable():
    assert checked_text("好" * MAX_TEXT) == "好" * MAX_TEXT
    assert checked_text("half \ud83d") == "half ?"
    with pytest.raises(Refusal, match="too_long"):
        checked_text("x" * (MAX_TEXT + 1))


def test_secrets_keep_their_lists_and_numbers_even_zero(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/secrets.toml").write_text('A = ["x", "y"]\nB = 0\nC = 0.5\nD = []\nE = false\n')
    load_environment(tmp_path)
    assert loaded() == {"A": "x,y", "B": "0", "C": "0.5"}


def test_a_blank_left_in_the_secrets_does_not_hide_a_key_in_dotenv(tmp_path):
    (tmp_path / ".env").write_text("A=dotenv\n")
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/secrets.toml").write_text('A = ""\n')
    load_environment(tmp_path)
    assert loaded() == {"A": "dotenv"}
