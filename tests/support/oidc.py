"""OpenID Connect providers on loopback: a mock that signs anything, and npm's oidc-provider."""

import base64
import hashlib
import json
import ssl
import subprocess
import sys
import threading
import time
import uuid
from http.cookiejar import CookieJar
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from authority import KEY_KINDS, openssl

CLIENT_ID = "talus"
CONFIGURATION = "/.well-known/openid-configuration"
P256_BYTES = 32
PROVEN = ["code_challenge_method", "code_challenge", "redirect_uri"]


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def challenge_of(verifier):
    return base64url(hashlib.sha256(verifier.encode()).digest())


def thumbprint_of(pem):
    """Of the first certificate."""
    first = "".join(pem.decode().partition(ssl.PEM_FOOTER)[:2])
    return hashlib.sha1(ssl.PEM_cert_to_DER_cert(first)).hexdigest()


def without_none(members):
    return {name: value for name, value in members.items() if value is not None}


class SigningKey:
    """It signs by the openssl command, and so shares no JOSE code with Talus."""

    def __init__(self, folder, algorithm):
        self.algorithm = algorithm
        self.id = uuid.uuid4().hex
        self.file = folder / f"{self.id}.key"
        kind = KEY_KINDS["ecdsa"] if algorithm == "ES256" else ["rsa"]
        openssl("genpkey", "-algorithm", *kind, "-out", self.file)
        self.public = {"kid": self.id, "use": "sig", "alg": algorithm} | self.read_numbers()

    def read_numbers(self):
        if self.algorithm == "ES256":
            point = openssl("pkey", "-in", self.file, "-pubout", "-outform", "DER")
            x, y = point[-2 * P256_BYTES : -P256_BYTES], point[-P256_BYTES:]
            return {"kty": "EC", "crv": "P-256", "x": base64url(x), "y": base64url(y)}
        modulus = openssl("rsa", "-in", self.file, "-noout", "-modulus").decode().split("=")[1]
        return {"kty": "RSA", "n": base64url(bytes.fromhex(modulus)), "e": "AQAB"}

    def sign(self, text):
        command = ["openssl", "dgst", "-sha256", "-sign", self.file]
        der = subprocess.run(command, input=text.encode(), check=True, capture_output=True).stdout
        if self.algorithm != "ES256":
            return der
        # A JWS has ECDSA's two numbers side by side, and not as a sequence in DER.
        r_end = 4 + der[3]
        numbers = [der[4:r_end], der[r_end + 2 :]]
        return b"".join(number.rjust(P256_BYTES, b"\0")[-P256_BYTES:] for number in numbers)


class MockHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(*self.server.provider.answer(self.path))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.reply(*self.server.provider.redeem(self.path, form, self.headers["Authorization"]))

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """`requests` records them."""


class MockProvider:
    """`tls` is a Pair of authority.py. `algorithm` is ES256 or RS256."""

    def __init__(self, folder, tls=None, path=None, algorithm="ES256", host="127.0.0.1"):
        self.folder = folder
        self.algorithm = algorithm
        self.keys = [SigningKey(folder, algorithm)]
        self.requests = []
        # A status, headers and a body for each path whose usual answer a test replaces.
        self.answers = {}
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), MockHandler)
        self.server.provider = self
        if tls:
            self.serve_tls(tls)
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.server.server_port}"
        # A port may come again, and a node must not take this provider for an earlier one.
        self.url = self.origin + (f"/{uuid.uuid4().hex[:8]}" if path is None else path)
        self.name = self.url.partition("://")[2]
        self.configuration_path = self.url.removeprefix(self.origin).rstrip("/") + CONFIGURATION
        self.configuration = {"issuer": self.url, "jwks_uri": f"{self.origin}/keys"}
        self.configuration["authorization_endpoint"] = f"{self.origin}/authorize"
        self.configuration["token_endpoint"] = f"{self.origin}/token"
        # The claims of whoever signs in, what the way back says, and the codes that are open.
        self.person = {}
        self.way_back = {}
        self.codes = {}
        # The form and the Authorization header of each request for a token.
        self.grants = []
        self.thread = threading.Thread(target=self.server.serve_forever, args=[0.02])
        self.thread.start()

    def serve_tls(self, pair):
        file = self.folder / f"{uuid.uuid4().hex}.pem"
        file.write_bytes(pair.chain + pair.key)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)

    def answer(self, path):
        self.requests.append(path)
        documents = {
            self.configuration_path: self.configuration,
            "/keys": {"keys": [key.public for key in self.keys]},
        }
        if path in self.answers:
            return self.answers[path]
        if path.startswith("/authorize?"):
            return self.authorize(dict(parse_qsl(path.partition("?")[2])))
        if path not in documents:
            return 404, {}, b""
        return 200, {"Content-Type": "application/json"}, json.dumps(documents[path]).encode()

    def authorize(self, asked):
        code = uuid.uuid4().hex
        self.codes[code] = asked
        answer = without_none({"code": code, "state": asked["state"]} | self.way_back)
        return 302, {"Location": f"{asked['redirect_uri']}?{urlencode(answer)}"}, b""

    def redeem(self, path, form, authorization):
        self.grants.append((form, authorization))
        if path in self.answers:
            return self.answers[path]
        asked = self.codes.pop(form["code"], {})
        proof = ["S256", challenge_of(form["code_verifier"]), form["redirect_uri"]]
        if proof != [asked.get(name) for name in PROVEN]:
            return 400, {}, b'{"error": "invalid_grant"}'
        token = self.token({"nonce": asked["nonce"]} | self.person)
        return 200, {}, json.dumps({"id_token": token}).encode()

    def token(self, claims=None, header=None, key=None):
        """A member that is None is left out."""
        key = key or self.keys[-1]
        now = int(time.time())
        usual = {"iss": self.url, "sub": "job", "aud": CLIENT_ID, "iat": now, "exp": now + 3600}
        parts = [{"alg": key.algorithm, "kid": key.id} | (header or {}), usual | (claims or {})]
        text = ".".join(base64url(json.dumps(without_none(part)).encode()) for part in parts)
        return f"{text}.{base64url(key.sign(text))}"

    def rotate(self, keep_old=False):
        self.keys = [*(self.keys if keep_old else []), SigningKey(self.folder, self.algorithm)]

    def close(self):
        self.server.shutdown()
        self.thread.join()
        self.server.server_close()


class RealProvider:
    """Needs the clients of scripts/setup-clients, so its tests are in tests/clients/."""

    SCRIPT = Path(__file__).resolve().parents[1] / "clients" / "js" / "oidc_provider.js"

    def __init__(self):
        self.process = subprocess.Popen(
            [f"{sys.prefix}/bin/node", self.SCRIPT, CLIENT_ID],
            env={"NODE_PATH": f"{sys.prefix}/node_modules"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.await_ready()
        self.name = self.url.partition("://")[2]

    def await_ready(self):
        lines = (line.split()[1] for line in self.process.stdout if line.startswith("ready "))
        url = next(lines, None)
        assert url, "oidc-provider has ended"
        return url

    @property
    def client(self):
        return {"client_id": CLIENT_ID, "redirect_uri": f"{self.url}/callback"}

    def code(self, subject, **more):
        """Logs in, as the first half of the authorization code flow."""
        browser = build_opener(HTTPCookieProcessor(CookieJar()))
        login = {"response_type": "code", "scope": "openid groups", "login_hint": subject}
        with browser.open(f"{self.url}/auth?{urlencode(self.client | login | more)}") as reply:
            return json.load(reply)["code"]

    def token(self, subject="ann"):
        """Returns an ID token."""
        grant = self.client | {"grant_type": "authorization_code", "client_secret": "s"}
        form = urlencode(grant | {"code": self.code(subject)}).encode()
        with build_opener().open(f"{self.url}/token", form) as reply:
            return json.load(reply)["id_token"]

    def rotate(self, keep_old=False):
        print("keep" if keep_old else "replace", file=self.process.stdin, flush=True)
        self.await_ready()

    def close(self):
        self.process.communicate(timeout=60)
