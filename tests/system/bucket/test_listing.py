from urllib.parse import unquote

import pytest

KEYS = ["a", "a+b", "a/", "a/1", "a/2/x", "a/2/y", "a0", "b--1", "b--2", "c d/e", "\u00e9/1"]


@pytest.fixture(scope="module")
def filled(node):
    node.wire.ok("PUT", "/listing")
    for key in KEYS:
        node.wire.ok("PUT", f"/listing/{key}", b"x")
    return "listing"


def model(prefix, delimiter):
    keys, groups = [], set()
    for key in (key for key in KEYS if key.startswith(prefix)):
        head, found, _ = key[len(prefix) :].partition(delimiter or "\0")
        if found:
            groups.add(prefix + head + found)
        else:
            keys.append(key)
    return keys, sorted(groups)


@pytest.mark.parametrize("operation", ["list_objects", "list_objects_v2"])
@pytest.mark.parametrize("size", [1, 2, 1000])
@pytest.mark.parametrize(
    "prefix, delimiter",
    [
        ("", ""),
        ("", "/"),
        ("a", "/"),
        ("a/", "/"),
        ("", "--"),
        ("a/2", ""),
        ("z", "/"),
    ],
)
def test_pages_add_up_to_the_model(s3, filled, operation, size, prefix, delimiter):
    arguments = {"Bucket": filled, "Prefix": prefix, "Delimiter": delimiter, "MaxKeys": size}
    keys, groups = [], []
    for page in s3.get_paginator(operation).paginate(**arguments):
        count_before = len(keys) + len(groups)
        keys += [entry["Key"] for entry in page.get("Contents", [])]
        groups += [entry["Prefix"] for entry in page.get("CommonPrefixes", [])]
        count = len(keys) + len(groups) - count_before
        assert count == size if page["IsTruncated"] else count <= size
        assert page.get("KeyCount", count) == count
    assert (keys, groups) == model(prefix, delimiter)


@pytest.mark.parametrize("query", [{"marker": "a/2"}, {"list-type": 2, "start-after": "a/2"}])
def test_a_listing_can_start_between_keys(wire, filled, query):
    assert wire.ok("GET", f"/{filled}", query=query).texts("Contents/Key") == KEYS[4:]


def test_names_are_escaped_on_request(wire, filled):
    reply = wire.ok("GET", f"/{filled}", query={"encoding-type": "url", "marker": "a+"})
    assert reply.text("Marker") == "a%2B"
    assert reply.texts("Contents/Key")[0] == "a%2Bb"
    assert [unquote(key) for key in reply.texts("Contents/Key")] == KEYS[1:]
    assert reply.body.isascii()


def test_markup_in_a_name_stays_text(wire, bucket):
    key = "</Key><Key>&amp;\r\n]]>"
    wire.ok("PUT", f"/{bucket}/{key}", b"")
    reply = wire.ok("GET", f"/{bucket}", query={"prefix": key})
    assert (reply.texts("Contents/Key"), reply.text("Prefix")) == ([key], key)


def test_the_owner_is_shown_on_request(s3, filled):
    assert "Owner" not in s3.list_objects_v2(Bucket=filled)["Contents"][0]
    assert (
        s3.list_objects_v2(Bucket=filled, FetchOwner=True)["Contents"][0]["Owner"]["ID"] == "root"
    )


def test_a_page_has_at_most_1000_keys(wire, bucket):
    for number in range(1001):
        wire.ok("PUT", f"/{bucket}/{number:04}", b"")
    reply = wire.ok("GET", f"/{bucket}", query={"list-type": 2, "max-keys": 5000})
    assert (len(reply.texts("Contents")), reply.text("IsTruncated")) == (1000, "true")
    empty = wire.ok("GET", f"/{bucket}", query={"max-keys": 0})
    assert (empty.texts("Contents"), empty.text("IsTruncated")) == ([], "false")


@pytest.mark.parametrize(
    "query",
    [
        {"max-keys": "-1"},
        {"max-keys": "many"},
        {"encoding-type": "base64"},
        {"list-type": 3},
        {"list-type": 2, "continuation-token": "not one"},
    ],
)
def test_a_bad_parameter_is_refused(wire, filled, query):
    assert wire.call("GET", f"/{filled}", query=query).error == (400, "InvalidArgument")
