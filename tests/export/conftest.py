import pytest

from playground.export.project import make_project
from tests.export.projects import Exported
from tests.sharing.reading import gate_of


@pytest.fixture
def export(tmp_path_factory):
    """Writes a driver's conversation, or else its choices, to a new folder."""

    def export(driver, **options):
        branch = driver.conversation.branch()
        setup = branch.tip.setup if branch.tip else driver.setup
        project = make_project(setup, gate_of(driver.keyring), branch if branch.tip else None, **options)
        project.write(folder := tmp_path_factory.mktemp("project"))
        return Exported(folder, project)

    return export
