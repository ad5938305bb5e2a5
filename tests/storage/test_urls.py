import subprocess
import sys

import pytest

from regulars.errors import ConfigError, StorageError
from regulars.storage import open_storage


@pytest.mark.parametrize(
    "url",
    [
        "",
        "regulars.db",
        "mysql://ada:hunter2@127.0.0.1/db",
        "sqlite://hunter2",
        "sqlite:///",
        "sqlite:///:memory:",
    ],
)
def test_an_unusable_url_says_what_to_write(url):
    with pytest.raises(ConfigError, match="sqlite:///") as raised:
        open_storage(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "rest", ["shop", "shop/a/b/c", "shop:hunter2@host/a", "shop/a?password=hunter2", "[hunter2/a"]
)
def test_an_unusable_azure_url_says_what_to_write(rest):
    pytest.importorskip("azure.storage.blob")
    with pytest.raises(ConfigError, match="azure-blob://ACCOUNT/CONTAINER") as raised:
        open_storage(f"azure-blob://{rest}", credential="a2V5")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("scheme", "extra"), [("postgresql", "postgres"), ("azure-blob", "blob"), ("azure-cosmos", "cosmos")]
)
def test_a_missing_extra_is_named(scheme, extra):
    script = f"""
import sys
sys.modules.update(asyncpg=None, azure=None)
from regulars.storage import open_storage
open_storage("sqlite:///unopened.db")
open_storage("{scheme}://")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"needs the extra regulars[{extra}]" in result.stderr


async def test_a_store_that_is_not_open_says_so(shared_storage_url):
    storage = open_storage(shared_storage_url)
    for _ in ("before it is opened", "after it is closed"):
        with pytest.raises(StorageError, match="is not open"):
            await storage.get("k")
        async with storage:
            assert await storage.get("k") is None
