"""Schemathesis against the real server: no request gets a 500, and every answer fits the OpenAPI document."""

import asyncio
import socket
import sys

import pytest
import uvicorn

from tests.server.harness import CALLER, SHOP, hosting, say

CONFIG = """
[parameters]
"path.name" = "shop"
"header.X-Requested-With" = "schemathesis"
"""
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


@pytest.mark.timeout(900)
async def test_schemathesis_finds_no_fault(sqlite_url, tmp_path, caplog, monkeypatch):
    pytest.importorskip("schemathesis")
    for rate in ("PERSON_RATE", "TRY_RATE", "FAILURE_RATE"):  # or most requests would stop at a 429
        monkeypatch.setattr(f"regulars.server.limits.{rate}", 1_000_000)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    async with hosting(sqlite_url) as host:
        admin = await host.client("admin")
        await say(admin, "name: Nadia", "promised: refund")
        panel = (await admin.post(f"{SHOP}/panels", json=CALLER)).json()["token"]
        server = uvicorn.Server(uvicorn.Config(host.app, lifespan="off", log_config=None, access_log=False))
        listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = asyncio.create_task(server.serve([listener]))
        try:
            # The switch goes last, since with memory off the other routes would have little to do.
            for token, *selection in [
                (admin.secret, "--exclude-path-regex", "^/v1/panel|/switch$"),
                (panel, "--include-path-regex", "^/v1/panel"),
                (admin.secret, "--include-path-regex", "/switch$"),
            ]:
                fuzzer = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json", "--url", url),
                    *("--header", f"Authorization: Bearer {token}", "--checks", CHECKS, *selection),
                    *("--phases", "coverage,fuzzing", "--max-examples", "15", "--seed", "1"),
                    *("--suppress-health-check", "all"),
                    cwd=tmp_path,
                    stdout=asyncio.subprocess.PIPE,
                )
                report, _ = await fuzzer.communicate()
                assert fuzzer.returncode == 0, report.decode()
                assert b" passed" in report
        finally:
            server.should_exit = True
            await serving
    assert "unexpected" not in caplog.text
