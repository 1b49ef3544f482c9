"""A package index and an npm registry on loopback, with what `scripts/download-projects` got."""

import base64
import contextlib
import hashlib
import json
import re
import tarfile
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

DOWNLOADS = Path(__file__).parent / "downloads"


@cache
def npm_packages():
    """Each package's manifest and tarball, by its name and version."""
    packages = {}
    for file in (DOWNLOADS / "npm").iterdir():
        with tarfile.open(file) as archive:
            member = next(m for m in archive if m.name.split("/")[1:] == ["package.json"])
            manifest = json.load(archive.extractfile(member))
        packages.setdefault(manifest["name"], {})[manifest["version"]] = manifest, file
    return packages


class Registry(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []

    @property
    def environ(self):
        """The variables of a host that uses this registry."""
        return {
            "PIP_INDEX_URL": f"{self.url}/simple",
            "PIP_TRUSTED_HOST": "127.0.0.1",  # or pip caches nothing that comes without TLS
            "UV_DEFAULT_INDEX": f"{self.url}/simple",
            "npm_config_registry": self.url,
        }

    @property
    def downloads(self):
        return [path for path in self.requests if path.startswith("/files/")]

    def answer(self, path):
        if path.startswith("/files/"):
            return "application/octet-stream", (DOWNLOADS / path[7:]).read_bytes()
        if path.startswith("/simple/"):
            pattern = re.sub("[-_.]", "[-_.]", path.split("/")[2]) + r"-\d"
            names = [f.name for f in (DOWNLOADS / "python").iterdir() if re.match(pattern, f.name)]
            links = "".join(f'<a href="/files/python/{name}">{name}</a>' for name in names)
            return "text/html", f"<!DOCTYPE html>{links}".encode()
        if path.startswith("/-/"):  # an audit, which finds nothing
            return "application/json", b"{}"
        versions = {
            version: manifest | {"dist": self._dist(file)}
            for version, (manifest, file) in npm_packages()[path[1:]].items()
        }
        latest = max(versions, key=lambda version: [*map(int, re.findall(r"\d+", version))])
        about = {"name": path[1:], "versions": versions, "dist-tags": {"latest": latest}}
        return "application/json", json.dumps(about).encode()

    def _dist(self, file):
        digest = base64.b64encode(hashlib.sha512(file.read_bytes()).digest()).decode()
        return {"tarball": f"{self.url}/files/npm/{file.name}", "integrity": f"sha512-{digest}"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(path := unquote(self.path))
        try:
            status, (kind, body) = 200, self.server.answer(path)
        except (KeyError, FileNotFoundError):
            status, kind, body = 404, "application/json", b"{}"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if path.startswith("/files/"):
            self.send_header("Cache-Control", "public, max-age=31536000, immutable")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_POST = do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.05,)).start()
        try:
            yield registry
        finally:
            registry.shutdown()
