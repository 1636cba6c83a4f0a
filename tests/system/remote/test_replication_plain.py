"""Replicating to servers other than Talus."""

import hashlib
import http.server
import threading
from datetime import datetime, timedelta, timezone

import pytest
from node import MIB, ROOT_KEYS, wait_until
from sites import (
    MASTER_KEY,
    add_remote,
    await_queue,
    await_trouble,
    command,
    failures,
    history,
    new_bucket,
    put_in_parts,
    put_rules,
    read,
    root_client,
    rule,
)

SEALED = {"ServerSideEncryption": "AES256"}


@pytest.fixture
def here(new_node):
    node = new_node(env=ROOT_KEYS | MASTER_KEY).start()
    node.s3 = root_client(node)
    return node


def remote_of(node, server):
    return add_remote(node, server.url, server.access_key, server.secret_key)


def test_minio_gets_each_key_in_order_and_what_changes_later(here, minio, rng):
    s3, locked = here.s3, {"ObjectLockEnabledForBucket": True}
    bucket = new_bucket(minio.s3, new_bucket(s3, **locked), **locked)
    for turn in range(30):
        s3.put_object(Bucket=bucket, Key=f"a b+é{turn % 3}", Body=b"%d" % turn)
        if turn == 15:
            put_rules(s3, bucket, remote_of(here, minio), rule(bucket))
    s3.delete_object(Bucket=bucket, Key="a b+é0")
    put_in_parts(s3, bucket, "parts", data := rng.randbytes(6 * MIB), Metadata={"a": "b"})
    name = {"Bucket": bucket, "Key": "tagged"}
    first = name | {"VersionId": s3.put_object(**name, Body=b"first", Tagging="a=b")["VersionId"]}
    s3.put_object(**name)
    await_queue(here, bucket)
    fields = ["Key", "IsLatest", "ETag", "Size"]
    assert history(minio.s3, bucket, fields) == history(s3, bucket, fields)
    assert read(minio.s3, bucket, "parts") == data

    until = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(2)
    s3.put_object_tagging(**first, Tagging={"TagSet": (tags := [{"Key": "c", "Value": "d"}])})
    s3.put_object_retention(**first, Retention={"Mode": "GOVERNANCE", "RetainUntilDate": until})
    s3.put_object_legal_hold(**first, LegalHold={"Status": "ON"})
    s3.put_object(Bucket=bucket, Key="sealed", Body=b"secret", **SEALED)
    put_in_parts(s3, bucket, "sealed parts", data, **SEALED)
    await_queue(here, bucket)
    copy = name | {"VersionId": history(minio.s3, bucket, ["VersionId"])[-2][0]}
    head = minio.s3.head_object(**copy)
    assert (head["ObjectLockRetainUntilDate"], head["ObjectLockLegalHoldStatus"]) == (until, "ON")
    assert minio.s3.get_object_tagging(**copy)["TagSet"] == tags
    for key in ["sealed", "sealed parts"]:
        assert minio.s3.head_object(Bucket=bucket, Key=key)["ServerSideEncryption"] == "AES256"


def test_imported_versions_go_on_to_talus_but_not_back_twice(here, minio, node, s3, rng):
    bucket = new_bucket(s3, new_bucket(minio.s3, is_versioned=False))
    minio.s3.put_object(Bucket=bucket, Key="key", Body=b"null")
    minio.s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    minio.s3.put_object(Bucket=bucket, Key="key", Body=b"old")
    put_in_parts(minio.s3, bucket, "key", rng.randbytes(6 * MIB))
    minio.s3.delete_object(Bucket=bucket, Key="key")
    before, remote = history(minio.s3, bucket), remote_of(here, minio)
    command(here, "import", "run", remote)
    for destination in [remote, add_remote(here, node.url)]:
        put_rules(here.s3, bucket, destination, rule(bucket))
        await_queue(here, bucket)
    assert history(minio.s3, bucket) == before
    assert history(s3, bucket) == history(here.s3, bucket) == before


def test_garage_gets_the_latest_and_nothing_that_it_cannot_protect(here, garage, rng):
    s3 = here.s3
    bucket = new_bucket(garage.s3, new_bucket(s3, is_versioned=False), is_versioned=False)
    garage.s3.put_object(Bucket=bucket, Key="null", Body=b"theirs")
    s3.put_object(Bucket=bucket, Key="null", Body=b"ours")
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    lock = {"ObjectLockEnabled": "Enabled"}
    s3.put_object_lock_configuration(Bucket=bucket, ObjectLockConfiguration=lock)
    for turn in range(20):
        s3.put_object(Bucket=bucket, Key=f"key{turn % 2}", Body=b"%d" % turn, Tagging="a=b")
    s3.delete_object(Bucket=bucket, Key="key0")
    put_in_parts(s3, bucket, "parts", data := rng.randbytes(6 * MIB))
    s3.put_object(Bucket=bucket, Key="sealed", Body=b"secret", **SEALED)
    s3.put_object(Bucket=bucket, Key="held", Body=b"x", ObjectLockLegalHoldStatus="ON")
    put_rules(s3, bucket, remote := remote_of(here, garage), rule(bucket))
    await_queue(here, bucket, failed=4)
    s3.delete_object_tagging(Bucket=bucket, Key="key1")
    await_queue(here, bucket, failed=4)
    keys = [row["Key"] for row in garage.s3.list_objects_v2(Bucket=bucket)["Contents"]]
    copies = {key: read(garage.s3, bucket, key) for key in keys}
    assert copies == {"held": b"x", "key0": b"18", "key1": b"19", "null": b"theirs", "parts": data}
    reasons = failures(here, bucket)
    assert "encrypt" in reasons["sealed"] and "cannot lock" in reasons["held"]
    assert "null version" in reasons["null"] and "only copy" in reasons["key0"]
    put_rules(s3, bucket, remote, rule(bucket, markers="Disabled"))
    await_queue(here, bucket, failed=3)


class Handler(http.server.BaseHTTPRequestHandler):
    """A versioned S3 server that keeps only a log. `server.fault` may answer in its place."""

    protocol_version = "HTTP/1.1"

    def usual_answer(self, body):
        if self.command == "PUT":
            etag = f'"{hashlib.md5(body).hexdigest()}"'
            self.server.stored.append((self.path, body))
            return 200, {"ETag": etag, "x-amz-version-id": len(self.server.stored)}, ""
        parts = [(path, body) for path, body in self.server.stored if "partNumber" in path]
        listed = "".join(
            f"<Part><PartNumber>{number}</PartNumber><ETag>e</ETag><Size>{len(body)}</Size></Part>"
            for number, (_, body) in enumerate(parts, 1)
        )
        for method, word, root, content in [
            ("GET", "versioning", "VersioningConfiguration", "<Status>Enabled</Status>"),
            ("GET", "uploadId", "ListPartsResult", listed),
            ("POST", "uploads", "InitiateMultipartUploadResult", "<UploadId>u</UploadId>"),
            ("POST", "uploadId", "CompleteMultipartUploadResult", "<ETag>e</ETag>"),
            (self.command, "", "ListBucketResult", ""),
        ]:
            if self.command == method and word in self.path:
                return 200, {}, f"<{root}>{content}</{root}>"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        status, headers, text = self.server.fault(self, body) or self.usual_answer(body)
        self.send_response(status)
        for name, value in ({"Content-Length": len(text)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_PUT = do_POST = do_DELETE = answer


def error(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>no</Message></Error>"


@pytest.fixture
def mock(here):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.stored, server.requests, server.fault = [], [], lambda *_: None
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    server.remote = add_remote(here, f"http://127.0.0.1:{server.server_port}")
    new_bucket(here.s3, "data")
    yield server
    here.stop()
    server.shutdown()
    thread.join()
    server.server_close()


def test_a_bad_answer_is_never_taken_for_a_copy(here, mock):
    mock.fault = lambda *_: (200, {}, "<html>Sign in</html>")
    put_rules(here.s3, "data", mock.remote, rule("copy"))
    answers = {
        "wrong-etag": (200, {"ETag": '"' + "0" * 32 + '"'}, ""),
        "no-etag": (200, {}, ""),
        "error-inside": error(200, "AccessDenied"),
        "moved": (307, {"Location": "/copy/elsewhere"}, ""),
    }
    for key in [*answers, "good"]:
        here.s3.put_object(Bucket="data", Key=key, Body=b"x")
    await_trouble(here, "data", "ListBucketResult")
    assert {method for method, _ in mock.requests} == {"GET"}
    mock.fault = lambda request, _: answers.get(request.path.removeprefix("/copy/"))
    await_queue(here, "data", failed=4)
    assert set(failures(here, "data")) == set(answers)
    assert mock.stored == [("/copy/good", b"x")]


def test_the_latest_version_ends_on_top_whatever_fails(here, mock):
    troubles = [error(503, "SlowDown")]

    def fault(_, body):
        if body == b"slow" and troubles:
            return troubles.pop()
        return body == b"refused" and error(403, "AccessDenied")

    mock.fault = fault
    for body in [b"slow", b"refused", b"latest"]:
        here.s3.put_object(Bucket="data", Key="key", Body=body)
    put_rules(here.s3, "data", mock.remote, rule("copy"))
    await_queue(here, "data", failed=1)
    assert [body for _, body in mock.stored] == [b"slow", b"latest"]
    mock.fault = lambda *_: None
    command(here, "replication", "retry", "data")
    await_queue(here, "data")
    assert [body for _, body in mock.stored] == [b"slow", b"latest", b"refused", b"latest"]


@pytest.mark.parametrize("versioning, last", [("Enabled", [b"late", b"sent"]), ("Suspended", [])])
def test_a_failed_latest_version_lets_no_older_one_on_top(here, mock, versioning, last):
    refused = [b"late", b"never"]

    def fault(request, body):
        if "versioning" in request.path:
            status = f"<Status>{versioning}</Status>"
            return 200, {}, f"<VersioningConfiguration>{status}</VersioningConfiguration>"
        return body in refused and error(403, "AccessDenied")

    mock.fault = fault
    for body in [b"late", b"sent", b"never"]:
        here.s3.put_object(Bucket="data", Key="key", Body=body)
    put_rules(here.s3, "data", mock.remote, rule("copy"))
    wait_until(lambda: mock.stored, "one version has arrived")
    refused.remove(b"late")
    command(here, "replication", "retry", "data")
    await_queue(here, "data", failed=1)
    assert [body for _, body in mock.stored] == [b"sent", *last]


def test_lifecycle_rules_wait_for_what_has_not_been_sent(here, mock):
    mock.fault = lambda *_: error(503, "SlowDown")
    put_rules(here.s3, "data", mock.remote, rule("copy"))
    tidy = {"Status": "Enabled", "Filter": {}, "Expiration": {"ExpiredObjectDeleteMarker": True}}
    rules = {"Rules": [tidy]}
    here.s3.put_bucket_lifecycle_configuration(Bucket="data", LifecycleConfiguration=rules)
    here.s3.delete_object(Bucket="data", Key="key")
    command(here, "lifecycle", "run")
    assert len(history(here.s3, "data")) == 1
    mock.fault = lambda *_: None
    await_queue(here, "data")
    assert ("DELETE", "/copy/key") in mock.requests
    command(here, "lifecycle", "run")
    assert history(here.s3, "data") == []


def test_an_upload_resumes_after_a_crash_and_is_aborted_with_its_version(here, mock):
    def refuse_second_part(request, _):
        return "partNumber=2" in request.path and error(403, "AccessDenied")

    mock.fault = refuse_second_part
    put_in_parts(here.s3, "data", "resumed", b"x" * 6 * MIB)
    put_rules(here.s3, "data", mock.remote, rule("copy"))
    await_queue(here, "data", failed=1)
    here.kill()
    mock.fault = lambda *_: None
    command(here.start(), "replication", "retry", "data")
    await_queue(here, "data")
    assert [len(body) for _, body in mock.stored] == [5 * MIB, MIB]

    mock.fault, s3 = refuse_second_part, root_client(here)
    version = put_in_parts(s3, "data", "dropped", b"y" * 6 * MIB)["VersionId"]
    await_queue(here, "data", failed=1)
    s3.delete_object(Bucket="data", Key="dropped", VersionId=version)
    wait_until(lambda: ("DELETE", "/copy/dropped?uploadId=u") in mock.requests, "it is aborted")
    await_queue(here, "data")
