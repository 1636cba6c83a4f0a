"""Each route, header, mode and status of Newque's swagger."""

import json
import subprocess
import uuid

import pytest
from channels import TOKEN, Channel, create_channel, refusal_of
from node import KIB, MIB, clean_environment
from wire import Reply, response_on

OK = b'{"code":200,"errors":[]}'
STREAM = {"transfer-encoding": "Chunked"}


@pytest.fixture
def channel(node):
    return create_channel(node)


@pytest.fixture
def plain(node):
    return create_channel(node, "--format", "plaintext", "--separator", "__")


def write_plain(channel, mode, body, ids=None):
    headers = {"newque-mode": mode} | ({} if ids is None else {"newque-msg-id": ids})
    return channel.call("POST", headers, body)


def test_json_is_written_and_read_in_newques_shape(channel):
    reply = channel.post("a", "é\0\n", "")
    assert (reply.status, reply.body) == (201, b'{"code":201,"errors":[],"saved":3}')
    assert reply.headers["content-type"] == "application/json"
    reply = channel.get("many 5")
    assert reply.body == '{"code":200,"errors":[],"messages":["a","é\\u0000\\n",""]}'.encode()
    assert reply.headers["content-type"] == "application/json"
    assert reply.headers["newque-response-length"] == "3"
    assert uuid.UUID(reply.headers["newque-response-last-id"]).version == 8
    assert len(reply.headers["newque-response-last-ts"]) == 19
    assert channel.call("GET", suffix="/count").body == b'{"code":200,"errors":[],"count":3}'


def test_an_empty_read_has_no_cursor(channel, plain):
    for reply, body in [
        (channel.get("one"), b'{"code":200,"errors":[],"messages":[]}'),
        (plain.get("many 3"), b""),
    ]:
        assert (reply.status, reply.body, reply.headers["newque-response-length"]) == (
            200,
            body,
            "0",
        )
        assert not [name for name in reply.headers if "last" in name]


def test_reads_do_not_consume_and_take_the_least_limit(node):
    channel = create_channel(node, "--max-read", "4")
    channel.write(*"abcdef")
    assert channel.read("one") == channel.read("ONE") == ["a"]
    assert channel.read("many 2") == channel.read("many 9", {"newque-read-max": "2"}) == ["a", "b"]
    assert channel.read("many 0") == []
    for ignored in ["0", "-1", "x", "99"]:
        assert channel.read("after_ts 0", {"newque-read-max": ignored}) == list("abcd")


@pytest.mark.parametrize("kind", ["id", "ts"])
def test_paging_through_one_write_skips_nothing(channel, kind):
    messages = [str(number) for number in range(25)]
    channel.write(*messages)
    mode, seen = "many 4", []
    while page := json.loads((reply := channel.get(mode, {"newque-read-max": "4"})).body)[
        "messages"
    ]:
        seen += page
        mode = f"after_{kind} {reply.headers[f'newque-response-last-{kind}']}"
    assert seen == messages
    assert channel.read(f"after_ts {2**64 - 1}") == []


def test_ids_deduplicate_and_are_cursors_as_they_were_spelt(channel):
    assert channel.write("a", "b", "again", ids=["Id one, é", "two", "two"]) == 2
    assert channel.write("again", "c", ids=["two", "three"]) == 1
    assert channel.write("again", ids=["three"]) == 0
    assert channel.read("After_ID Id one, é") == ["b", "c"]
    assert channel.get("many 2").headers["newque-response-last-id"] == "two"
    channel.write("d")
    made = channel.get("after_id three").headers["newque-response-last-id"]
    assert channel.write("again", ids=[made]) == 0
    assert channel.read() == list("abcd")
    assert channel.call("DELETE").body == OK
    assert channel.write("new", ids=["two"]) == 1
    assert (channel.read(), channel.count()) == (["new"], 1)


def test_an_atomic_batch_is_one_message_that_is_read_whole(channel):
    assert channel.write("a", "b", "c", atomic=True, ids=["batch"]) == 1
    assert channel.write("x", "y", atomic=True, ids=["batch"]) == 0
    channel.write("d", atomic=False)
    assert channel.count() == 2
    reply = channel.get("one")
    assert json.loads(reply.body)["messages"] == ["a", "b", "c"]
    assert (reply.headers["newque-response-length"], reply.headers["newque-response-last-id"]) == (
        "3",
        "batch",
    )
    assert channel.read("after_id batch") == ["d"]


@pytest.mark.parametrize(
    "mode, body, ids, saved, length",
    [
        ("single", b"a__\xff\0", None, 1, 1),
        ("single", b"", None, 1, 1),
        ("multiple", b"a__b___c", "1, 2,3", 3, 3),
        ("Multiple", b"a____b__", None, 4, 4),
        ("atomic", b"a__b", "not,split", 1, 2),
    ],
)
def test_plaintext_is_split_by_its_mode(plain, mode, body, ids, saved, length):
    assert json.loads(write_plain(plain, mode, body, ids).body) == {
        "code": 201,
        "errors": [],
        "saved": saved,
    }
    reply = plain.get("many 10")
    assert (reply.body, reply.headers["newque-response-length"]) == (body, str(length))
    assert reply.headers["content-type"] == "application/octet-stream"
    assert plain.count() == saved


def test_a_write_without_a_mode_is_single(plain):
    assert plain.call("POST", body=iter([b"a__", b"b"])).status == 201
    assert plain.get("one").body == b"a__b"


def test_each_direction_has_its_format(node):
    channel = create_channel(node, "--write-format", "plaintext")
    assert write_plain(channel, "multiple", "a\né".encode()).status == 201
    assert "UTF-8" in refusal_of(write_plain(channel, "multiple", b"fine\n\xff"))[1]
    assert channel.read() == ["a", "é"]
    closed = create_channel(node, "--format", "none", "--no-delete")
    for reply in [closed.post("a"), closed.get("one"), closed.call("DELETE")]:
        assert refusal_of(reply)[0] == 400


def test_an_instant_acknowledgement_has_no_count(node):
    channel = create_channel(node, "--acknowledgement", "instant")
    reply = channel.post("a")
    assert (reply.status, reply.body) == (202, b'{"code":202,"errors":[]}')
    assert channel.read() == ["a"]


def test_only_once_deletes_what_a_read_gives(node):
    channel = create_channel(node, "--only-once")
    channel.write(*"abcde", ids=list("12345"))
    assert channel.read("after_id 2", {"newque-read-max": "2"}) == ["c", "d"]
    assert (channel.read("one"), channel.count()) == (["a"], 2)
    assert channel.write("again", "not again", ids=["3", "5"]) == 1
    assert channel.get("many 9", STREAM).body == b"b\ne\nagain"
    assert (channel.read(), channel.count()) == ([], 0)


def test_a_stream_is_plaintext_and_is_not_bound_by_the_size_of_a_page(node):
    channel = create_channel(node, "--max-read", "5000")
    messages = [f"{number:04}" * 250 for number in range(6000)]
    channel.write(*messages[:3000])
    channel.write(*messages[3000:])
    assert len(channel.read()) < 5000
    reply = channel.get("after_ts 0", STREAM)
    assert reply.body.decode().split("\n") == messages[:5000]
    assert reply.headers["transfer-encoding"] == "chunked"
    assert not [name for name in reply.headers if name.startswith("newque")]
    assert channel.get("many 9", STREAM | {"newque-read-max": "1"}).body.decode() == messages[0]
    assert channel.get("many 0", STREAM).body == b""
    assert refusal_of(channel.get("some", STREAM))[0] == 400


def test_a_stream_survives_the_late_end_of_its_request(channel):
    channel.write(*["x" * MIB] * 3)
    with channel.wire.open_socket() as connection:
        headers = channel.headers | STREAM | {"newque-mode": "many 3", "host": "test"}
        lines = [f"GET /v1/{channel.name} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        connection.sendall("\r\n".join(lines).encode())
        response = response_on(connection)
        connection.sendall(b"0\r\n\r\n")
        assert len(Reply(response).body) == 3 * MIB + 2


def test_curl_gets_a_stream(channel):
    channel.write("a", "b")
    headers = [
        f"Authorization: Bearer {TOKEN}",
        "newque-mode: many 5",
        "Transfer-Encoding: Chunked",
    ]
    command = ["curl", "-fsS", f"http://{channel.wire.address}/v1/{channel.name}"]
    command += [f"-H{header}" for header in headers]
    assert subprocess.check_output(command, env=clean_environment(), timeout=60) == b"a\nb"


def test_health(node, channel):
    assert channel.call("GET", suffix="/health").body == OK
    assert channel.wire.send("GET", "/v1/health").body == OK
    assert refusal_of(Channel(node, "none").call("GET", suffix="/health"))[0] == 500


@pytest.mark.parametrize(
    "method, target, status",
    [
        ("GET", "/v1/none", 400),
        ("POST", "/v1/none", 400),
        ("DELETE", "/v1/none", 400),
        ("GET", "/v1/none/count", 400),
        ("GET", "/v1/%00%ff", 400),
        ("POST", "/v1/{}/count", 405),
        ("DELETE", "/v1/{}/health", 405),
        ("POST", "/v1/health", 405),
        ("PUT", "/v1/{}", 405),
        ("GET", "/v1/{}/other", 404),
        ("GET", "/v1/", 404),
        ("GET", "/", 404),
    ],
)
def test_other_routes_are_refused(channel, method, target, status):
    headers = channel.headers | {"newque-mode": "one"}
    assert refusal_of(channel.wire.send(method, target.format(channel.name), headers))[0] == status


@pytest.mark.parametrize(
    "mode", ["", "single", "one 2", "many", "many -1", "after_id", "after_ts 1.5"]
)
def test_a_read_needs_a_mode_of_its_own(channel, mode):
    assert refusal_of(channel.get(mode))[0] == 400


def test_a_bad_write_says_why_and_saves_nothing(channel, plain):
    def raw(body, headers=None):
        return channel.call("POST", headers, body)

    cases = [
        (raw(b"plain"), "takes JSON"),
        (raw(b'["a"]'), "takes JSON"),
        (raw(b'{"messages": ["a"], "messages": ["b"]}'), "duplicate"),
        (raw(b'{"messages": ["a"]}', {"newque-mode": "one"}), "single, multiple or atomic"),
        (raw(b'{"messages": [' + b"[]," * 100000 + b"[]]}"), "1 to 10000"),
        (raw(b" " * (4 * MIB + 1)), "at most 4194304 bytes"),
        (raw(iter([b" " * MIB] * 5)), "at most 4194304 bytes"),
        (channel.post(), "1 to 10000"),
        (channel.post(*[""] * 10001), "1 to 10000"),
        (channel.post("a", 1), "array of strings"),
        (channel.post("a", "x" * (MIB + 1)), "at most 1 MiB"),
        (channel.post("a", atomic="yes"), "true or false"),
        (channel.post("a", id=["1"]), "not 'id'"),
        (channel.post("a", ids=[]), "'ids' is empty"),
        (channel.post("a", "b", ids=["1"]), "one for each message"),
        (channel.post("a", "b", ids=["1", "2"], atomic=True), "one for an atomic batch"),
        (channel.post("a", ids=["a\r\nb: c"]), "no control characters"),
        (channel.post("a", ids=["x" * 257]), "1 to 256 bytes"),
        (write_plain(plain, "multiple", b"a__b", "1,"), "1 to 256 bytes"),
        (write_plain(plain, "single", b"a__b", "1,2"), "one for each message"),
        (write_plain(plain, "multiple", b"__" * 10000), "1 to 10000"),
    ]
    for reply, reason in cases:
        status, message = refusal_of(reply)
        assert (status, json.loads(reply.body)["saved"]) == (400, 0)
        assert reason in message
    assert channel.count() == plain.count() == 0


def test_writes_at_the_limits_pass(channel):
    assert channel.write(*["m"] * 10000, ids=[f"{number:0256}" for number in range(10000)]) == 10000
    assert channel.write("x" * MIB, "y" * KIB) == 2
    assert (
        channel.call("POST", body=b'\xef\xbb\xbf{"messages": ["a"], "ids": null}\r\n').status == 201
    )


@pytest.mark.parametrize("credentials", [None, "Bearer", "Bearer other", f"Basic {TOKEN}", TOKEN])
def test_every_route_needs_the_token(channel, credentials):
    channel.write("secret")
    right = channel.headers
    channel.headers = {"authorization": credentials} if credentials else {}
    replies = [
        channel.post("a"),
        channel.get("one"),
        channel.get("one", STREAM),
        channel.call("DELETE"),
    ]
    replies += [channel.call("GET", suffix=suffix) for suffix in ["/count", "/health"]]
    for reply in replies:
        assert (refusal_of(reply)[0], reply.headers["www-authenticate"]) == (401, "Bearer")
    channel.headers = right
    assert channel.read() == ["secret"]


def test_a_public_channel_needs_none(node):
    channel = create_channel(node, token=None)
    channel.write("a")
    assert channel.read() == Channel(node, channel.name, "any").read() == ["a"]
