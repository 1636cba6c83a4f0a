"""A page in Chromium uploads to Talus, which is on another origin."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import FLAGS
from node import MIB, wait_until
from wire import checksum, etag_of

KEY = "in/été 1.bin"


class SiteHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.files.get(self.path, b"")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204)
        self.end_headers()
        self.server.report = report


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), SiteHandler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.files = {"/": Path(__file__).with_name("upload.html").read_bytes()}
        server.report = None
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def visit(site):
    """Returns what the page reports."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        browser = subprocess.Popen(
            ["chromium", *FLAGS, f"--user-data-dir={home}/profile", site.origin],
            env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home},
            start_new_session=True,
        )
        try:
            wait_until(lambda: site.report or browser.poll() is not None, "the page reports")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)
            browser.wait()
    assert site.report, "Chromium has ended"
    return site.report


def make_job(s3, bucket, origin):
    s3.create_bucket(Bucket=bucket)
    rule = {"AllowedOrigins": [origin], "AllowedMethods": ["GET", "POST", "PUT"]}
    rule["ExposeHeaders"] = ["ETag"]
    s3.put_bucket_cors(Bucket=bucket, CORSConfiguration={"CORSRules": [rule]})
    return {
        "post": s3.generate_presigned_post(bucket, "in/${filename}"),
        "getUrl": s3.generate_presigned_url("get_object", {"Bucket": bucket, "Key": KEY}),
        "putUrl": s3.generate_presigned_url("put_object", {"Bucket": bucket, "Key": "put"}),
    }


def test_a_page_uploads_and_reads_only_where_a_rule_allows_it(s3, wire, bucket, site, rng):
    data = rng.randbytes(3 * MIB)
    origins = {"allowed": site.origin, "blocked": "http://other.test"}
    jobs = {name: make_job(s3, f"{bucket}-{name}", origin) for name, origin in origins.items()}
    site.files |= {"/data": data, "/jobs": json.dumps(jobs).encode()}

    report = visit(site)

    def seen(status, body):
        return {"status": status, "etag": etag_of(data), "sha256": checksum("sha256", body)}

    assert report == {
        "allowed": {"post": seen(204, b""), "get": seen(200, data), "put": seen(200, b"")},
        "blocked": {"post": "TypeError", "get": "TypeError", "put": "TypeError"},
    }
    assert wire.read(f"/{bucket}-allowed/{KEY}") == wire.read(f"/{bucket}-allowed/put") == data
    # A form needs no preflight, so only its answer was withheld. The PUT was never sent.
    assert wire.read(f"/{bucket}-blocked/{KEY}") == data
    assert wire.call("GET", f"/{bucket}-blocked/put").error == (404, "NoSuchKey")
