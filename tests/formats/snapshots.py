"""A store as its server holds it, taken and put back without the help of Regulars' own back ends."""

import json
import re
import shutil
from urllib.parse import urlsplit


class Sqlite:
    file = "sqlite.db"

    def take(self, url, path):
        shutil.copy(url.removeprefix("sqlite:///"), path)

    def restore(self, url, path):
        shutil.copy(path, url.removeprefix("sqlite:///"))


class Postgres:
    file = "postgres.sql"

    def __init__(self, server):
        self._server = server

    def take(self, url, path):
        schema = url.rpartition("%3D")[2]
        dump = self._server.run("pg_dump", "--no-owner", "--inserts", f"--schema={schema}", self._server.url)
        about_the_session = r"(?m)^(--|\\|SET |SELECT pg_catalog|CREATE SCHEMA|$).*\n"
        path.write_text(re.sub(about_the_session, "", dump).replace(f"{schema}.", ""), encoding="utf-8")

    def restore(self, url, path):
        self._server.run("psql", "-X", "--set=ON_ERROR_STOP=1", f"--file={path}", url)


class Blob:
    file = "blob.jsonl"

    def __init__(self, server):
        self._server = server

    def take(self, url, path):
        with self._container(url) as container:
            blobs = container.list_blobs(include=["metadata"])
            _write(path, [[b.name, b.metadata, container.download_blob(b).readall().decode()] for b in blobs])

    def restore(self, url, path):
        with self._container(url) as container:
            container.create_container()
            for name, metadata, content in _read(path):
                container.upload_blob(name, content.encode(), metadata=metadata)

    def _container(self, url):
        from azure.storage.blob import ContainerClient

        return ContainerClient.from_connection_string(self._server.connection_string, urlsplit(url).path[1:])


class Cosmos:
    file = "cosmos.jsonl"

    def __init__(self, server):
        self._server = server

    def take(self, url, path):
        database, name = self._database(url)
        container = database.get_container_client(name)
        items = [{k: v for k, v in item.items() if k[0] != "_"} for item in container.read_all_items()]
        _write(path, [container.read()["indexingPolicy"], *items])

    def restore(self, url, path):
        from azure.cosmos import PartitionKey

        (database, name), (indexes, *items) = self._database(url), _read(path)
        container = database.create_container(name, PartitionKey("/id"), indexing_policy=indexes)
        for item in items:
            container.create_item(item)

    def _database(self, url):
        from azure.cosmos import CosmosClient

        client = CosmosClient(self._server.endpoint(), self._server.key, enable_endpoint_discovery=False)
        database, container = urlsplit(url).path[1:].split("/")
        return client.create_database_if_not_exists(database), container


def _write(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def _read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
