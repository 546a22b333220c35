import pytest

from playground.keys import Keyring
from playground.tools import build_tool
from playground.uploads.folder import OWNER_LIMITS, keep
from playground.uploads.reading import read


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "files #1 ?%20"


@pytest.fixture
def tools_over(folder):
    """The two tools, over these texts. It skips the process that reads a real upload."""

    def build(texts):
        for name, text in texts.items():
            keep(folder, name, read(name, text.encode(), OWNER_LIMITS), OWNER_LIMITS.files)
        return [build_tool(name, Keyring(), folder, folder) for name in ["search_files", "query_tables"]]

    return build
