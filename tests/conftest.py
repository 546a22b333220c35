import os
import uuid
from urllib.parse import urlsplit

import pytest

from playground.access import is_local
from playground.engine.library import Library
from playground.engine.storage.store import Store
from playground.keys import SERVICES
from tests.driving import Driver

OUTSIDE = ("LANGSMITH_", "LANGCHAIN_", "PLAYGROUND_", "OPENAI_")
DATABASE = "PLAYGROUND_TEST_DATABASE_URL"


def pytest_configure():
    """The developer's own keys and tracing must not reach a test, or a process that it starts."""
    ours = {name for service in SERVICES.values() for name in (service.key_variable, *service.url_variables)}
    for name in list(os.environ):
        if name in ours or (name.startswith(OUTSIDE) and name != DATABASE):  # parallel workers inherit it
            del os.environ[name]
    os.environ["OLLAMA_BASE_URL"] = "off"  # or the model picker would ask the developer's own Ollama


@pytest.fixture(autouse=True)
def _exported_projects_read_their_own_dotenv(request):
    if "export" in request.fixturenames:
        request.getfixturevalue("monkeypatch").delenv("OLLAMA_BASE_URL")


@pytest.fixture
def database_url():
    """An empty schema in the PostgreSQL of `.ci/postgres`. Its connections bear the schema's name."""
    parts = urlsplit(url := os.environ.get(DATABASE, ""))
    if not is_local(parts.hostname or "") or parts.query or "," in parts.netloc:
        pytest.skip(f"{DATABASE} does not name a PostgreSQL server on this machine")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {schema}")
        yield f"{url}?options=-csearch_path%3D{schema}&application_name={schema}"
        query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s"
        admin.execute(query, (schema,))
        admin.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def store_url(request):
    """Empty for SQLite. `driving.on_both_databases` gives it its parameter."""
    return request.getfixturevalue("database_url") if getattr(request, "param", "") == "postgres" else ""


@pytest.fixture
def library(tmp_path, store_url):
    return Library(Store(tmp_path / "data", url=store_url))


@pytest.fixture
def driver(library):
    """Starts a conversation with the given setup."""
    return lambda **setup: Driver(library.new("local"), **setup)
