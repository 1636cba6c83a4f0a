"""A copy or a completion that takes long answers early, and keeps its connection alive."""

import contextlib
from xml.etree import ElementTree

from faulty import FaultyDisk
from node import ROOT_KEYS
from wire import etag_of, response_on

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
CORS = (
    b"<CORSConfiguration><CORSRule><AllowedOrigin>*</AllowedOrigin>"
    b"<AllowedMethod>PUT</AllowedMethod></CORSRule></CORSConfiguration>"
)
COPY = {"x-amz-copy-source": "/data/source", "content-length": "0"}


def outcome(response):
    """The ETag, or the error's code."""
    root = ElementTree.fromstring(DECLARATION + response.read())
    return root.findtext("{*}ETag") or root.findtext("Code")


def test_a_quick_copy_has_its_own_status_and_length(wire, old):
    reply = wire.call("PUT", f"{old}-copy", headers={"x-amz-copy-source": old})
    assert (reply.status, reply.headers["content-length"]) == (200, str(len(reply.body)))
    assert len(reply.headers.get_all("content-type")) == 1


def test_slow_requests_send_blanks_and_then_their_outcome(new_node, tmp_path):
    disk = FaultyDisk(tmp_path)
    # The wait between two blanks is longer than this timeout, and must not count against it.
    wire = new_node("--client-timeout", "1s", env=ROOT_KEYS | disk.env).start().wire
    wire.ok("PUT", "/data")
    wire.ok("PUT", "/data", CORS, {"cors": ""})
    wire.ok("PUT", "/data/source", b"text")
    copied, sent = wire.create_upload("/data/copied"), wire.create_upload("/data/sent")
    etag = wire.put_part("/data/sent", sent, 1, b"text").headers["etag"]
    part = f"<Part><PartNumber>1</PartNumber><ETag>{etag}</ETag></Part>"
    parts = f"<CompleteMultipartUpload>{part}</CompleteMultipartUpload>".encode()
    rival = COPY | {"if-none-match": "*", "origin": "https://example.test"}

    disk.fail("hang", 0, "/raft/")
    with contextlib.ExitStack() as stack:
        length = {"content-length": str(len(parts))}
        completion = wire.begin("POST", "/data/sent", {"uploadId": sent}, length)
        completion.sendall(parts)
        connections = [
            completion,
            wire.begin("PUT", "/data/copied", {"uploadId": copied, "partNumber": 1}, COPY),
            wire.begin("PUT", "/data/raced", headers=rival),
            wire.begin("PUT", "/data/raced", headers=rival),
            wire.begin("PUT", "/data/abandoned", headers=COPY),
        ]
        responses = [response_on(stack.enter_context(each)) for each in connections]
        for response in responses:
            assert response.status == 200
            assert response.headers["x-amz-request-id"]
            assert response.read(len(DECLARATION) + 1) == DECLARATION + b" "
        assert responses[2].headers["access-control-allow-origin"] == "*"
        responses.pop().close()
        connections.pop().close()
        disk.heal()
        completed, part_copied, *raced = map(outcome, responses)

    assert completed.endswith('-1"')
    assert part_copied == etag_of(b"text")
    assert set(raced) == {etag_of(b"text"), "PreconditionFailed"}
    assert wire.read("/data/sent") == wire.read("/data/raced") == b"text"
