"""A bare S3 client with a signer of its own, for requests that SDKs cannot or will not send."""

import base64
import ctypes
import hashlib
import hmac
import http.client
import socket
import time
import zlib
from urllib.parse import quote
from xml.etree import ElementTree

ALGORITHM = "AWS4-HMAC-SHA256"
UNSIGNED = "UNSIGNED-PAYLOAD"
SIGNED_CHUNKS = f"STREAMING-{ALGORITHM}-PAYLOAD"
SIGNED_TRAILER = f"{SIGNED_CHUNKS}-TRAILER"
UNSIGNED_TRAILER = f"STREAMING-{UNSIGNED}-TRAILER"
TIMEOUT_SECONDS = 120
CONNECTION_LOST = (OSError, http.client.HTTPException)


def sha256_hex(data):
    return hashlib.sha256(data).hexdigest()


def reflected_crc(polynomial, size):
    table = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ (polynomial if value & 1 else 0)
        table.append(value)
    ones = (1 << 8 * size) - 1

    def crc(data):
        value = ones
        for byte in data:
            value = table[(value ^ byte) & 255] ^ value >> 8
        return (value ^ ones).to_bytes(size, "big")

    return crc


def xxhash(function, words):
    """By the shared library, which the product does not use."""

    class Digest(ctypes.Structure):
        _fields_ = [("words", ctypes.c_uint64 * words)]

    def digest(data):
        call = ctypes.CDLL("libxxhash.so.0")[function]
        call.restype = Digest
        result = call(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(0))
        return b"".join(word.to_bytes(8, "big") for word in reversed(result.words))

    return digest


DIGESTS = {
    "crc32": lambda data: zlib.crc32(data).to_bytes(4, "big"),
    "crc32c": reflected_crc(0x82F63B78, 4),
    "crc64nvme": reflected_crc(0x9A6C9329AC4BC9B5, 8),
    "sha1": lambda data: hashlib.sha1(data).digest(),
    "sha256": lambda data: hashlib.sha256(data).digest(),
    "sha512": lambda data: hashlib.sha512(data).digest(),
    "md5": lambda data: hashlib.md5(data).digest(),
    "xxhash64": xxhash("XXH64", 1),
    "xxhash3": xxhash("XXH3_64bits_withSeed", 1),
    "xxhash128": xxhash("XXH3_128bits_withSeed", 2),
}


def encode(digest):
    return base64.b64encode(digest).decode()


def checksum(algorithm, data):
    return encode(DIGESTS[algorithm](data))


def etag_of(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    def __repr__(self):
        return f"<{self.status} {self.body[:400]!r}>"

    def texts(self, path):
        steps = "/".join("{*}" + step for step in path.split("/"))
        return [node.text or "" for node in ElementTree.fromstring(self.body).findall(steps)]

    def text(self, path):
        (text,) = self.texts(path)
        return text

    @property
    def error(self):
        """The status and S3's code, or the reply itself if it is no error."""
        return (self.status, self.text("Code")) if self.status >= 400 else self


class Signer:
    def __init__(self, secret_key, region, service, at):
        self.date = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(at))
        self.scope = f"{self.date[:8]}/{region}/{service}/aws4_request"
        self.key = f"AWS4{secret_key}".encode()
        for step in self.scope.split("/"):
            self.key = hmac.digest(self.key, step.encode(), "sha256")

    def sign(self, algorithm, *lines):
        text = "\n".join([algorithm, self.date, self.scope, *lines])
        self.last = hmac.digest(self.key, text.encode(), "sha256").hex()
        return self.last

    def sign_request(self, method, path, query, headers, payload_hash):
        lines = [f"{name}:{' '.join(value.split())}" for name, value in sorted(headers.items())]
        names = ";".join(sorted(headers))
        text = "\n".join([method, path, query, *lines, "", names, payload_hash])
        return self.sign(ALGORITHM, sha256_hex(text.encode()))

    def frame(self, data, chunk_size, form, trailer=None):
        """The body in aws-chunked form. `trailer` is "name:value"."""
        body = b""
        for start in [*range(0, len(data), chunk_size), len(data)]:
            chunk = data[start : start + chunk_size]
            body += b"%x" % len(chunk)
            if form != UNSIGNED_TRAILER:
                hashes = [self.last, sha256_hex(b""), sha256_hex(chunk)]
                body += b";chunk-signature=" + self.sign(f"{ALGORITHM}-PAYLOAD", *hashes).encode()
            body += b"\r\n" + chunk + (b"\r\n" if chunk else b"")
        if trailer:
            body += trailer.encode() + b"\r\n"
        if trailer and form == SIGNED_TRAILER:
            hashes = [self.last, sha256_hex(f"{trailer}\n".encode())]
            signature = self.sign(f"{ALGORITHM}-TRAILER", *hashes)
            body += f"x-amz-trailer-signature:{signature}\r\n".encode()
        return body + b"\r\n"


def query_text(query):
    pairs = sorted((quote(name, ""), quote(str(value), "")) for name, value in query.items())
    return "&".join(f"{name}={value}" for name, value in pairs)


class Wire:
    """Paths are given unescaped, and header names in lower case."""

    def __init__(self, address, access_key, secret_key, region="us-east-1", service="s3", skew=0):
        self.address = address
        self.access_key = access_key
        self.secret_key = secret_key
        self.region = region
        self.service = service
        self.skew = skew

    def but(self, **changes):
        return Wire(**vars(self) | changes)

    def signer(self):
        return Signer(self.secret_key, self.region, self.service, time.time() + self.skew)

    def sign(self, method, path, query=None, headers=None, payload_hash=UNSIGNED):
        """Returns the target, the headers, and the signer for the body's chunks."""
        signer = self.signer()
        own = {"host": self.address, "x-amz-date": signer.date}
        headers = own | {"x-amz-content-sha256": payload_hash} | (headers or {})
        text = query_text(query or {})
        names = ";".join(sorted(headers))
        signature = signer.sign_request(method, quote(path), text, headers, payload_hash)
        headers["authorization"] = (
            f"{ALGORITHM} Credential={self.access_key}/{signer.scope}, "
            f"SignedHeaders={names}, Signature={signature}"
        )
        return quote(path) + (f"?{text}" if text else ""), headers, signer

    def presign(self, method, path, query=None, expires=600):
        signer = self.signer()
        text = query_text(
            (query or {})
            | {
                "X-Amz-Algorithm": ALGORITHM,
                "X-Amz-Credential": f"{self.access_key}/{signer.scope}",
                "X-Amz-Date": signer.date,
                "X-Amz-Expires": expires,
                "X-Amz-SignedHeaders": "host",
            }
        )
        signature = signer.sign_request(method, quote(path), text, {"host": self.address}, UNSIGNED)
        return f"{quote(path)}?{text}&X-Amz-Signature={signature}"

    def connect(self):
        return http.client.HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)

    def send(self, method, target, headers=None, body=None):
        """As it is. A body that is an iterator goes out HTTP-chunked."""
        connection = self.connect()
        try:
            encoded = {name: value.encode() for name, value in (headers or {}).items()}
            connection.request(method, target, body, encoded)
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def call(self, method, path, body=None, query=None, headers=None, payload_hash=None):
        payload_hash = payload_hash or sha256_hex(body or b"")
        target, headers, _ = self.sign(method, path, query, headers, payload_hash)
        return self.send(method, target, headers, body)

    def ok(self, *arguments, **named):
        reply = self.call(*arguments, **named)
        assert reply.status < 300, reply
        return reply

    def read(self, path):
        return self.ok("GET", path).body

    def open_socket(self):
        host, port = self.address.rsplit(":", 1)
        return socket.create_connection((host.strip("[]"), int(port)), TIMEOUT_SECONDS)

    def begin(self, method, path, query=None, headers=None):
        """Sends the headers alone, and returns the socket."""
        target, headers, _ = self.sign(method, path, query, headers)
        lines = [f"{method} {target} HTTP/1.1", *(": ".join(pair) for pair in headers.items())]
        connection = self.open_socket()
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return connection

    def create_upload(self, path, headers=None):
        return self.ok("POST", path, query={"uploads": ""}, headers=headers).text("UploadId")

    def put_part(self, path, upload, number, data, headers=None):
        return self.call("PUT", path, data, {"uploadId": upload, "partNumber": number}, headers)

    def complete(self, path, upload, parts, headers=None):
        """`parts` holds pairs of a number and the part's bytes."""
        elements = "".join(
            f"<Part><PartNumber>{number}</PartNumber><ETag>{etag_of(data)}</ETag></Part>"
            for number, data in parts
        )
        body = f"<CompleteMultipartUpload>{elements}</CompleteMultipartUpload>".encode()
        return self.call("POST", path, body, {"uploadId": upload}, headers)

    def put_in_parts(self, path, bodies, headers=None):
        upload = self.create_upload(path, headers)
        parts = list(enumerate(bodies, 1))
        for number, data in parts:
            reply = self.put_part(path, upload, number, data)
            assert reply.status == 200, reply
        reply = self.complete(path, upload, parts)
        assert reply.status == 200, reply
        return reply


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response


def reply_on(connection):
    return Reply(response_on(connection))
