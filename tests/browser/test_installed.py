import json
import os
import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from tests.browser.serving import App
from tests.driving import HELLO, ROOT


def test_the_wheel_serves_the_app_and_runs_questions_outside_the_checkout(visit, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
        assert not [name for name in wheel.namelist() if "secrets.toml" in name or name.startswith("tests")]

    start = f"from playground import cli; assert cli.serve.APP.is_relative_to({str(site)!r}); cli.main()"
    command, environment = (sys.executable, "-c", start), {"PYTHONPATH": str(site)}
    asked = [*command, "run", HELLO, "--json"]
    printed = subprocess.run(
        asked, cwd=tmp_path, env=os.environ | environment, check=True, capture_output=True
    )
    assert json.loads(printed.stdout)["outcome"] == "answered"
    with App(tmp_path, environment, command) as app:
        screen = visit(f"{app.url}/?lang=zh", color_scheme="dark")
        screen.send(HELLO)
        expect(screen.page.locator(".pane-summary .count")).to_have_text("2 条消息")
        expect(screen.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(17, 20, 28)")
