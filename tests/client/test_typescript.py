"""The TypeScript client, built from the service's own OpenAPI document and run in Node against it."""

import asyncio
import shutil
import subprocess
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "clients" / "typescript"


@pytest.mark.skipif(not (PACKAGE / "node_modules").is_dir(), reason="run `npm ci` in clients/typescript")
async def test_it_builds_type_checks_and_works(service, tmp_path):
    async def node(*arguments):
        options = {"cwd": tmp_path, "capture_output": True, "text": True}
        result = await asyncio.to_thread(subprocess.run, ["node", *arguments], **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    shutil.copytree(
        PACKAGE, tmp_path, ignore=shutil.ignore_patterns("node_modules", "dist"), dirs_exist_ok=True
    )
    (tmp_path / "node_modules").symlink_to(PACKAGE / "node_modules")
    shutil.copy(Path(__file__).with_name("typescript.ts"), tmp_path / "program.ts")
    await node("build.js", service.root)
    settings = "--strict --skipLibCheck --target es2022 --module nodenext"
    await node("node_modules/typescript/bin/tsc", *settings.split(), "program.ts")
    assert await node("program.js", service.root, await service.key("runtime")) == "done\n"
