import socket
from string import ascii_lowercase

import pytest
from node import KIB, MIB
from wire import UNSIGNED, Reply, reply_on

ENTRY = "<Object><Key>key</Key></Object>"


@pytest.mark.parametrize(
    "framing",
    [
        "Content-Length: 3\r\nContent-Length: 3",
        "Content-Length: 3\r\nContent-Length: 40",
        "Content-Length: 3\r\nTransfer-Encoding: chunked",
        "Content-Length : 3",
        "Content-Length: +3",
        "Content-Length: 18446744073709551615",
        "Transfer-Encoding: gzip, chunked",
        "Transfer-Encoding: chunked ",
        "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
        "Content-Length: 3\r\nX-Other: a\rb",
    ],
)
def test_ambiguous_framing_is_refused_and_ends_the_connection(wire, old, framing):
    host = f"Host: {wire.address}"
    hidden = f"DELETE {wire.presign('DELETE', old)} HTTP/1.1\r\n{host}\r\n\r\n"
    request = f"PUT {wire.presign('PUT', old)} HTTP/1.1\r\n{host}\r\n{framing}\r\n\r\n"
    with wire.open_socket() as connection:
        connection.sendall((request + hidden).encode())
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 400")
    assert b"HTTP/1.1 2" not in answer


@pytest.mark.parametrize("size", [10, 5 * MIB])
def test_a_short_body_stores_nothing(wire, old, size):
    with wire.begin("PUT", old, headers={"content-length": str(size)}) as connection:
        connection.sendall(b"n" * (size - 1))
        connection.shutdown(socket.SHUT_WR)
        assert b"200 OK" not in connection.makefile("rb").read()


def test_an_upload_needs_a_length(wire, old):
    with wire.begin("PUT", old) as connection:
        assert reply_on(connection).error == (411, "MissingContentLength")


def test_an_oversized_upload_is_refused_before_its_body(wire, old):
    with wire.begin("PUT", old, headers={"content-length": str(5 * 1024 * MIB + 1)}) as connection:
        assert reply_on(connection).error == (400, "EntityTooLarge")


def test_a_client_that_waits_is_refused_without_a_go_ahead(wire):
    headers = {"content-length": "100", "expect": "100-continue"}
    with wire.begin("PUT", "/no-bucket/key", headers=headers) as connection:
        assert connection.recv(12) == b"HTTP/1.1 404"


def test_a_connection_survives_a_refused_upload(wire, old):
    connection = wire.connect()
    connection.request("PUT", wire.presign("PUT", "/no-bucket/key"), b"x" * (4 * MIB))
    assert Reply(connection.getresponse()).error == (404, "NoSuchBucket")
    first_socket = connection.sock
    connection.request("GET", wire.presign("GET", old))
    assert Reply(connection.getresponse()).body == b"old"
    assert connection.sock is first_socket
    connection.close()


@pytest.mark.parametrize(
    "target, code",
    [
        ("/bucket/%zz", "InvalidURI"),
        ("/bucket/%ff", "InvalidURI"),
        ("/bucket?prefix=%c0%af", "InvalidURI"),
        ("/bucket?prefix=a&prefix=b", "InvalidArgument"),
        ("*", "InvalidURI"),
    ],
)
def test_a_bad_target_is_refused(wire, target, code):
    assert wire.send("GET", target).error == (400, code)


def test_oversized_headers_are_refused(wire, old):
    assert wire.call("PUT", old, b"new", headers={"x-other": "x" * (49 * KIB)}).status == 431


def test_the_most_headers_that_an_object_can_have_go_up_and_come_back(wire, bucket, monkeypatch):
    monkeypatch.setattr("http.client._MAXHEADERS", 1000)
    path = f"/{bucket}/{'é' * 512}"
    names = [first + second for first in ascii_lowercase for second in ascii_lowercase[:10]]
    headers = {f"x-amz-meta-{name}": "value" for name in names}
    headers["content-disposition"] = "x" * 8000
    wire.ok("PUT", path, b"body", headers=headers)
    reply = wire.ok("GET", path)
    assert {name: reply.headers[name] for name in headers} == headers


def delete_with(wire, bucket, body):
    return wire.call("POST", f"/{bucket}", body, {"delete": ""}, payload_hash=UNSIGNED)


BAD_XML = {
    "empty": "",
    "not XML": "key",
    "cut short": f"<Delete>{ENTRY}",
    "mismatched": f"<Delete>{ENTRY}</delete>",
    "two roots": f"<Delete>{ENTRY}</Delete><Delete/>",
    "another root": f"<Remove>{ENTRY}</Remove>",
    "no key": f"<Delete>{ENTRY}<Object/></Delete>",
    "a misspelt object": f"<Delete>{ENTRY}<Objekt/></Delete>",
    "a misspelt version": "<Delete><Object><Key>key</Key><VersionID/></Object></Delete>",
    "markup in a size": "<Delete><Object><Key>key</Key><Size><a/></Size></Object></Delete>",
    "neither quiet nor not": f"<Delete>{ENTRY}<Quiet>yes</Quiet></Delete>",
    "markup in a key": "<Delete><Object><Key>key<b/></Key></Object></Delete>",
    "an entity": '<!DOCTYPE d [<!ENTITY k "key">]><Delete><Object><Key>&k;</Key></Object></Delete>',
    "an unknown entity": "<Delete><Object><Key>key&k;</Key></Object></Delete>",
    "a NUL": f"<Delete>{ENTRY}\0</Delete>",
    "too deep": f"<Delete>{ENTRY}{'<a>' * 16}{'</a>' * 16}</Delete>",
    "too many elements": f"<Delete>{ENTRY}{'<a/>' * 80_000}</Delete>",
    "a long tag": "<Delete " + " ".join(f'a{n}=""' for n in range(500_000)) + f">{ENTRY}</Delete>",
}


@pytest.mark.parametrize("case", BAD_XML)
def test_bad_xml_deletes_nothing(wire, bucket, old, case):
    assert delete_with(wire, bucket, BAD_XML[case].encode()).error == (400, "MalformedXML")


def test_xml_makes_the_server_fetch_nothing(wire, bucket, old):
    with socket.create_server(("127.0.0.1", 0)) as mock:
        doctype = f'<!DOCTYPE Delete SYSTEM "http://127.0.0.1:{mock.getsockname()[1]}/d.dtd">'
        reply = delete_with(wire, bucket, f"{doctype}<Delete>{ENTRY}</Delete>".encode())
        assert reply.error == (400, "MalformedXML")
        mock.setblocking(False)
        with pytest.raises(BlockingIOError):
            mock.accept()


@pytest.mark.parametrize("transfer", [bytes, lambda body: iter([body])])
def test_oversized_xml_deletes_nothing(wire, bucket, old, transfer):
    body = f"<Delete>{ENTRY}{' ' * (8 * MIB)}</Delete>".encode()
    assert delete_with(wire, bucket, transfer(body)).error == (400, "MaxMessageLengthExceeded")


@pytest.mark.parametrize(
    "body",
    [
        f"\ufeff<?xml version='1.0'?>\r\n<Delete>\r\n\t{ENTRY}\r\n</Delete>\r\n".encode(),
        f"\n  <?xml version='1.0' encoding='UTF-8'?><!-- c --><Delete>{ENTRY}</Delete>".encode(),
        f"<?xml version='1.0' encoding='UTF-16'?><Delete>{ENTRY}</Delete>".encode("utf-16"),
        b"<s:Delete xmlns:s='s:'><Object><s:Key><![CDATA[k]]>&#101;y</s:Key></Object></s:Delete>",
    ],
)
def test_xml_is_read_as_people_save_it(wire, bucket, body):
    assert delete_with(wire, bucket, body).texts("Deleted/Key") == ["key"]


@pytest.mark.parametrize(
    "name, value",
    [
        ("x-amz-object-lock-event-hold", "ON"),
        ("x-amz-object-lock-retain-until", "2100-01-01T00:00:00Z"),
        ("x-amz-mfa", "device 123456"),
        ("x-amz-write-offset-bytes", "3"),
        ("content-range", "bytes 0-2/3"),
    ],
)
def test_a_missing_feature_is_refused_by_name(wire, old, name, value):
    for method, query in [("PUT", {}), ("POST", {"uploads": ""})]:
        reply = wire.call(method, old, b"new", query, {name: value})
        assert reply.error == (501, "NotImplemented")
        assert name in reply.text("Message").lower()


def test_what_talus_does_anyway_is_accepted(wire, path):
    headers = {"x-amz-acl": "private", "x-amz-storage-class": "STANDARD", "x-amz-tagging": ""}
    wire.ok("PUT", path, b"x", {"x-id": "PutObject"}, headers)
    assert wire.ok("GET", path, query={"cache-buster": 1}).body == b"x"


@pytest.mark.parametrize(
    "method, query, headers, status",
    [
        ("DELETE", {"tagging": ""}, {}, 204),
        ("DELETE", {"retention": ""}, {}, 501),
        ("DELETE", {"from-the-future": ""}, {}, 501),
        ("DELETE", {}, {"x-amz-if-match-size": "9"}, 412),
        ("DELETE", {}, {"x-amz-expected-bucket-owner": "other"}, 403),
        ("PUT", {"tagging": ""}, {}, 400),
        ("PUT", {"versionId": "null"}, {}, 501),
        ("PUT", {}, {"if-none-match": ""}, 400),
        ("PUT", {"retention": ""}, {}, 400),
        ("PUT", {"partNumber": 1}, {}, 501),
        ("PUT", {}, {"x-amz-storage-class": "TAPE"}, 400),
        ("POST", {"uploads": ""}, {"if-none-match": "*"}, 501),
        ("GET", {"torrent": ""}, {}, 501),
        ("PATCH", {}, {}, 405),
    ],
)
def test_a_request_is_never_taken_for_a_plainer_one(wire, old, method, query, headers, status):
    assert wire.call(method, old, b"", query, headers).status == status


def test_a_name_stays_text_in_an_error(wire, bucket):
    reply = wire.call("PUT", f"/{bucket}/<b>\0", b"", {"</Message><Code>\x01": ""})
    assert reply.error == (501, "NotImplemented")
    assert reply.text("RequestId") == reply.headers["x-amz-request-id"]


def test_a_folded_condition_is_not_ignored(wire, old):
    target = wire.presign("PUT", old)
    headers = f"Host: {wire.address}\r\nIf-None-Match:\r\n *\r\nContent-Length: 0"
    with wire.open_socket() as connection:
        connection.sendall(f"PUT {target} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert reply_on(connection).status >= 400


def test_a_bad_encoding_writes_nothing_to_the_log(used):
    body = b"<?xml version='1.0' encoding='EUC-JP'?><Delete>\xff\xff\xff\xff</Delete>"
    assert delete_with(used.start().wire, "data", body).error == (400, "MalformedXML")
    used.stop()
    assert all(" info " in line for line in used.lines)
