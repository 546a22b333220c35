from playground.storage.preferences import Preferences
from playground.ui.session.typed import Typed, recall_typed, store_url

URL = "http://127.0.0.1:1/v1"


def test_a_url_is_stored_unless_it_may_hold_a_key(library):
    preferences = Preferences(library.store, "local")
    store_url(preferences, "openai", URL)
    store_url(preferences, "qwen", f"{URL}?key=secret")
    store_url(preferences, "deepseek", "http://me:secret@127.0.0.1:1")
    assert recall_typed(preferences, None).urls == {"openai": URL}


def test_an_open_pages_key_comes_back_only_for_the_url_it_was_typed_for():
    typed = Typed(urls={"openai": URL, "deepseek": URL})
    typed.take_back(Typed({"openai": "a", "deepseek": "b", "qwen": "c"}, {"openai": URL, "qwen": URL}))
    assert typed.keys == {"openai": "a"}
