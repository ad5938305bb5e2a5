"""Runs each page's Python examples in order, in a folder that holds the starter agent.toml."""

import ast
import inspect
import re
import shutil
from pathlib import Path

import pytest

from regulars.cli.agent import STARTER

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
EXAMPLE = re.compile(r"^```python( notest)?\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:|#)([^)#]+)")


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=name
)
async def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STARTER, "agent.toml")
    namespace = {"__name__": "__main__"}
    for needs_a_service, source in EXAMPLE.findall(page.read_text("utf-8")):
        code = compile(source, name(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        if needs_a_service:
            continue
        try:
            if inspect.iscoroutine(running := eval(code, namespace)):
                await running
        except ModuleNotFoundError as missing:
            if missing.name.startswith("regulars"):
                raise
            pytest.skip(f"needs the extra that provides {missing.name}")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    assert [to for to in LINK.findall(page.read_text("utf-8")) if not (page.parent / to).exists()] == []
