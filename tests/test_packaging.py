"""Installed outside the checkout, with no extra, the package runs the demo and serves the console."""

import os
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.servers import free_port, is_listening, wait_until

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(params=["wheel", "git"])
def source(request, tmp_path):
    if request.param == "wheel":
        run("uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT)
        return next(tmp_path.glob("*.whl"))
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


def test_an_installed_package_works(source, tmp_path):
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    run("uv", "tool", "install", "--quiet", source, env=os.environ | places)
    regulars, port = tmp_path / "bin" / "regulars", free_port()

    assert '"Nadia Okafor"' in run(regulars, "demo", cwd=tmp_path)
    with subprocess.Popen([regulars, "serve", "--port", str(port)], cwd=tmp_path) as server:
        try:
            wait_until(lambda: is_listening(port), server)
            page = httpx.get(f"http://127.0.0.1:{port}/console/", timeout=60, trust_env=False)
        finally:
            server.terminate()
    assert (page.status_code, "Regulars" in page.text) == (200, True)
