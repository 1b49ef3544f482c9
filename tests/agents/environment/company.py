"""A company's network on loopback: its own certificate authority, package index and proxy."""

import asyncio
import base64
import contextlib
import io
import json
import select
import socket
import ssl
import tarfile
import threading
import zipfile
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

ADDRESS = "127.0.0.2"  # on loopback, but not among the addresses that skip a proxy
WHEEL = "acme_tax-1.0-py3-none-any.whl"


def authority(folder):
    """Write `ca.pem`, and `server.pem` with a certificate for ADDRESS and its key."""
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "server")}
    signer = keys["ca"].public_key()
    # In a tunnel to a bare address, npm checks the certificate against `localhost`.
    names = [x509.IPAddress(ip_address(ADDRESS)), x509.DNSName("localhost")]
    extensions = {
        "ca": [
            (x509.BasicConstraints(True, None), True),
            (x509.KeyUsage(*[False] * 5, True, True, False, False), True),
            (x509.SubjectKeyIdentifier.from_public_key(signer), False),
        ],
        "server": [
            (x509.SubjectAlternativeName(names), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer), False),
        ],
    }
    for name, key in keys.items():
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=ca"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=datetime.now(UTC) - timedelta(days=1),
            not_valid_after=datetime.now(UTC) + timedelta(days=1),
        )
        for extension in extensions[name]:
            builder = builder.add_extension(*extension)
        pem = serialization.Encoding.PEM
        text = builder.sign(keys["ca"], hashes.SHA256()).public_bytes(pem)
        if name == "server":
            form = serialization.PrivateFormat.PKCS8
            text += key.private_bytes(pem, form, serialization.NoEncryption())
        (folder / f"{name}.pem").write_bytes(text)
    return folder / "ca.pem", folder / "server.pem"


def _wheel():
    about = "acme_tax-1.0.dist-info"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        wheel.writestr("acme_tax.py", "PERCENT = 19\n")
        wheel.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: acme-tax\nVersion: 1.0\n")
        wheel.writestr(
            f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{about}/RECORD", "")
    return content.getvalue()


def _tarball():
    manifest = json.dumps({"name": "@acme/tax", "version": "1.0.0"}).encode()
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(manifest)
        archive.addfile(member, io.BytesIO(manifest))
    return content.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", kind="application/octet-stream"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="index"')
        self.end_headers()
        self.wfile.write(body)


class _Index(_Handler):
    def do_HEAD(self):
        self.answer(405)  # uv then fetches the whole wheel

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0].lower()
        scheme, _, given = self.headers.get("Authorization", "").partition(" ")
        given = base64.b64decode(given).decode().partition(":")[2] if scheme == "Basic" else given
        server.requests.append((self.headers["User-Agent"].partition("/")[0], given))
        version = {"name": "@acme/tax", "version": "1.0.0"}
        version["dist"] = {"tarball": f"{server.url}/npm/tax.tgz"}
        package = {"name": "@acme/tax", "versions": {"1.0.0": version}}
        pages = {
            "/simple/acme-tax/": (f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), "text/html"),
            f"/{WHEEL}": (_wheel(),),
            "/npm/@acme%2ftax": (json.dumps(package).encode(), "application/json"),
            "/npm/tax.tgz": (_tarball(),),
            "/tax.git/info/refs": (b"1" * 40 + b"\trefs/heads/main\n", "text/plain"),
        }
        if server.token and given != server.token:
            self.answer(401)
        else:
            self.answer(200, *pages[path]) if path in pages else self.answer(404)


class _Proxy(_Handler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.answer(403)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.requests.append(self.path)
        if self.path != self.server.target:
            self.answer(403)
            return
        with socket.create_connection((ADDRESS, int(self.path.partition(":")[2]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            with contextlib.suppress(OSError):
                while data := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[end].sendall(data)


def _tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


@contextlib.contextmanager
def _serving(handler, host, certificate=None, **attributes):
    with ThreadingHTTPServer((host, 0), handler) as server:
        if certificate:
            server.socket = _tls(certificate).wrap_socket(server.socket, server_side=True)
        url = f"{'https' if certificate else 'http'}://{host}:{server.server_port}"
        vars(server).update(attributes, url=url, requests=[], block_on_close=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def index(certificate, token=None):
    """Serves acme-tax to pip and uv, @acme/tax to npm, and a repository's branches to git."""
    return _serving(_Index, ADDRESS, certificate, token=token)


def proxy(to):
    """Opens tunnels to one URL of this test's, and refuses everything else."""
    return _serving(_Proxy, "127.0.0.1", target=to.partition("://")[2])


@contextlib.asynccontextmanager
async def with_tls(url, certificate):
    """An https address for one of this test's http servers."""

    async def copy(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        far = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        await asyncio.gather(copy(reader, far[1]), copy(far[0], writer))

    async with await asyncio.start_server(relay, ADDRESS, 0, ssl=_tls(certificate)) as server:
        yield f"https://{ADDRESS}:{server.sockets[0].getsockname()[1]}"
