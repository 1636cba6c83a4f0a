import pytest
from wire import etag_of

TAGGING = {"tagging": ""}


def tag_set(tags):
    return {"TagSet": [{"Key": key, "Value": value} for key, value in tags.items()]}


def document(pairs):
    tags = "".join(f"<Tag><Key>{key}</Key><Value>{value}</Value></Tag>" for key, value in pairs)
    return f"<Tagging><TagSet>{tags}</TagSet></Tagging>".encode()


def tags_of(wire, path, **query):
    reply = wire.ok("GET", path, query=TAGGING | query)
    return dict(zip(reply.texts("TagSet/Tag/Key"), reply.texts("TagSet/Tag/Value")))


def test_tags_are_replaced_and_deleted_without_touching_the_object(s3, wire, bucket, old):
    name = {"Bucket": bucket, "Key": "key"}
    before = s3.list_objects_v2(Bucket=bucket)["Contents"]
    s3.put_object_tagging(**name, Tagging=tag_set({"gone": "soon"}))
    tags = {" spaced ": " ", "</Key>": "&amp;", "empty": "", "\u00e9" * 128: "\u65e5" * 256}
    s3.put_object_tagging(**name, Tagging=tag_set(tags))
    assert s3.get_object_tagging(**name)["TagSet"] == tag_set(tags)["TagSet"]
    assert wire.ok("GET", old).headers["x-amz-tagging-count"] == "4"
    s3.delete_object_tagging(**name)
    assert tags_of(wire, old) == {}
    assert wire.ok("GET", old).headers["x-amz-tagging-count"] is None
    assert s3.list_objects_v2(Bucket=bucket)["Contents"] == before


def test_writes_take_tags_from_their_header(wire, path):
    headers = {"x-amz-tagging": "a+b=c%2Bd&bare&e=f%3D%26"}
    tags = {"a b": "c+d", "bare": "", "e": "f=&"}
    wire.ok("PUT", path, b"x", headers=headers)
    assert tags_of(wire, path) == tags
    wire.ok("PUT", path, b"x")
    assert tags_of(wire, path) == {}
    wire.put_in_parts(path, [b"x"], headers)
    assert tags_of(wire, path) == tags


@pytest.mark.parametrize(
    "headers, tags",
    [
        ({}, {"of": "source"}),
        ({"x-amz-metadata-directive": "REPLACE"}, {"of": "source"}),
        ({"x-amz-tagging-directive": "REPLACE"}, {}),
        ({"x-amz-tagging-directive": "REPLACE", "x-amz-tagging": "of=copy"}, {"of": "copy"}),
    ],
)
def test_a_copy_keeps_tags_unless_it_replaces_them(wire, path, headers, tags):
    wire.ok("PUT", path, b"x", headers={"x-amz-tagging": "of=source"})
    wire.ok("PUT", f"{path}-copy", headers={"x-amz-copy-source": path} | headers)
    assert tags_of(wire, f"{path}-copy") == tags


def test_each_version_has_its_own_tags(s3, wire, bucket, path):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    name = {"Bucket": bucket, "Key": "key"}
    old = s3.put_object(**name, Body=b"old")["VersionId"]
    new = s3.put_object(**name, Body=b"new", Tagging="n=2")["VersionId"]
    tagged = s3.put_object_tagging(**name, VersionId=old, Tagging=tag_set({"n": "1"}))
    assert tagged["VersionId"] == old
    assert (tags_of(wire, path), tags_of(wire, path, versionId=old)) == ({"n": "2"}, {"n": "1"})
    assert s3.delete_object_tagging(**name)["VersionId"] == new
    assert wire.ok("HEAD", path).headers["etag"] == etag_of(b"new")
    marker = s3.delete_object(**name)["VersionId"]
    assert wire.call("PUT", path, document([]), TAGGING).error == (404, "NoSuchKey")
    assert wire.call("PUT", path, document([]), TAGGING | {"versionId": marker}).status == 405
    assert len(s3.list_object_versions(Bucket=bucket)["Versions"]) == 2


BAD_TAGS = {
    "too many": [(number, "") for number in range(11)],
    "twice": [("a", "1"), ("a", "2")],
    "no key": [("", "1")],
    "a long key": [("k" * 129, "")],
    "a long value": [("a", "v" * 257)],
    "reserved": [("aws:a", "1")],
}


@pytest.mark.parametrize("case", BAD_TAGS)
def test_bad_tags_change_nothing(wire, old, case):
    wire.ok("PUT", old, document([("kept", "1")]), TAGGING)
    header = {"x-amz-tagging": "&".join(f"{key}={value}" for key, value in BAD_TAGS[case])}
    assert wire.call("PUT", old, document(BAD_TAGS[case]), TAGGING).error == (400, "InvalidTag")
    assert wire.call("PUT", old, b"new", headers=header).error == (400, "InvalidTag")
    assert tags_of(wire, old) == {"kept": "1"}


@pytest.mark.parametrize("text", ["a=%zz", "a=%ff", "a=%00", "a=%0d%0a"])
def test_a_header_must_hold_printable_text(wire, old, text):
    assert wire.call("PUT", old, b"new", headers={"x-amz-tagging": text}).status == 400


def test_a_bucket_has_up_to_fifty_tags_which_go_with_it(s3, wire, bucket):
    path = f"/{bucket}"
    tags = {f"{number:02}": "v" for number in range(50)}
    s3.put_bucket_tagging(Bucket=bucket, Tagging=tag_set(tags))
    too_many = document([*tags.items(), ("more", "")])
    assert wire.call("PUT", path, too_many, TAGGING).error == (400, "InvalidTag")
    assert tags_of(wire, path) == tags
    s3.delete_bucket_tagging(Bucket=bucket)
    assert wire.call("GET", path, query=TAGGING).error == (404, "NoSuchTagSet")
    s3.put_bucket_tagging(Bucket=bucket, Tagging=tag_set(tags))
    wire.ok("DELETE", path)
    wire.ok("PUT", path)
    assert wire.call("GET", path, query=TAGGING).error == (404, "NoSuchTagSet")
