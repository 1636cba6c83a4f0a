import pytest
from node import KIB
from wire import etag_of

UNKNOWN_ID = "0" * 31 + "1"


def switch(s3, bucket, status):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": status})
    assert s3.get_bucket_versioning(Bucket=bucket)["Status"] == status


@pytest.fixture
def versioned(s3, bucket):
    switch(s3, bucket, "Enabled")
    return bucket


def put(wire, path, body, headers=None):
    return wire.ok("PUT", path, body, headers=headers).headers["x-amz-version-id"]


def mark(wire, path):
    reply = wire.ok("DELETE", path)
    assert reply.headers["x-amz-delete-marker"] == "true"
    return reply.headers["x-amz-version-id"]


def call(wire, method, path, version, headers=None):
    return wire.call(method, path, query={"versionId": version}, headers=headers)


def listed(s3, bucket):
    """The ids of the versions and those of the markers, with a star on each latest."""
    page = s3.list_object_versions(Bucket=bucket)
    return tuple(
        [entry["VersionId"] + "*" * entry["IsLatest"] for entry in page.get(kind, [])]
        for kind in ("Versions", "DeleteMarkers")
    )


def test_every_kind_of_write_makes_a_version(s3, wire, versioned, path, rng):
    large = rng.randbytes(300 * KIB)
    first = put(wire, path, large, {"x-amz-meta-n": "1"})
    second = wire.put_in_parts(path, [b"parts"]).headers["x-amz-version-id"]
    third = put(wire, path, b"")
    copied = s3.copy_object(
        Bucket=versioned,
        Key="key",
        CopySource={"Bucket": versioned, "Key": "key", "VersionId": first},
    )
    assert copied["CopySourceVersionId"] == first
    bodies = {copied["VersionId"]: large, third: b"", second: b"parts", first: large}
    assert listed(s3, versioned) == ([copied["VersionId"] + "*", third, second, first], [])
    for version, body in bodies.items():
        found = s3.get_object(Bucket=versioned, Key="key", VersionId=version)
        assert (found["VersionId"], found["Body"].read()) == (version, body)
        assert found["Metadata"] == ({"n": "1"} if body is large else {})
    assert call(wire, "GET", path, first, {"range": "bytes=5-9"}).body == large[5:10]


def test_a_part_can_be_copied_from_an_old_version(wire, versioned, path):
    old = put(wire, path, b"old")
    marker = mark(wire, path)
    upload = wire.create_upload(path)

    def copy(source):
        return wire.put_part(path, upload, 1, b"", {"x-amz-copy-source": source})

    assert copy(path).error == (404, "NoSuchKey")
    assert copy(f"{path}?versionId={marker}").error == (400, "InvalidRequest")
    assert copy(f"{path}?versionId={UNKNOWN_ID}").error == (404, "NoSuchVersion")
    assert copy(f"{path}?versionId={old}").headers["x-amz-copy-source-version-id"] == old
    assert wire.complete(path, upload, [(1, b"old")]).status == 200
    assert wire.read(path) == b"old"


def test_there_is_at_most_one_null_version(s3, wire, bucket, path):
    assert put(wire, path, b"before") is None
    assert listed(s3, bucket) == (["null*"], [])
    switch(s3, bucket, "Enabled")
    kept = put(wire, path, b"kept")
    assert call(wire, "GET", path, "null").body == b"before"
    switch(s3, bucket, "Suspended")
    put(wire, path, b"suspended")
    assert listed(s3, bucket) == (["null*", kept], [])
    assert wire.ok("GET", path).headers["x-amz-version-id"] == "null"
    assert mark(wire, path) == mark(wire, path) == "null"
    assert listed(s3, bucket) == ([kept], ["null*"])
    assert call(wire, "DELETE", path, "null").status == 204
    assert wire.read(path) == b"kept"


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_marker_hides_an_object_until_it_is_deleted(s3, wire, versioned, path, method):
    assert wire.call(method, path).headers["x-amz-delete-marker"] is None
    version = put(wire, path, b"body")
    marker = mark(wire, path)
    assert s3.list_objects_v2(Bucket=versioned)["KeyCount"] == 0
    assert listed(s3, versioned) == ([version], [marker + "*"])
    hidden, named = wire.call(method, path), call(wire, method, path, marker)
    removed = call(wire, "DELETE", path, marker)
    for reply, status in [(hidden, 404), (named, 405), (removed, 204)]:
        assert reply.status == status
        assert reply.headers["x-amz-delete-marker"] == "true"
        assert reply.headers["x-amz-version-id"] == marker
    assert named.headers["allow"] == "DELETE" and named.headers["last-modified"]
    assert wire.ok(method, path).headers["x-amz-version-id"] == version


def test_a_wrong_version_id_touches_nothing(wire, versioned, old):
    other = put(wire, f"/{versioned}/other", b"other")
    for version in (other, UNKNOWN_ID, "null"):
        assert call(wire, "GET", old, version).error == (404, "NoSuchVersion")
        assert call(wire, "DELETE", old, version).status == 204
    for version in ("", "7", "0" * 32, "z" * 32):
        assert call(wire, "DELETE", old, version).error == (400, "InvalidArgument")


def fill(wire, bucket):
    """Returns each key and id, in the order of a listing."""
    entries = []
    for key in ["z", "d/2", "d/1", "a b"]:
        path = f"/{bucket}/{key}"
        for version in [put(wire, path, b"1"), mark(wire, path), put(wire, path, b"2")]:
            entries.insert(0, (key, version))
    return entries


def entries_of(page):
    entries = page.get("Versions", []) + page.get("DeleteMarkers", [])
    return [(entry["Key"], entry["VersionId"]) for entry in entries]


def pages(s3, bucket, size, **query):
    paginator = s3.get_paginator("list_object_versions")
    return paginator.paginate(Bucket=bucket, PaginationConfig={"PageSize": size}, **query)


def test_versions_are_listed_in_pages(s3, wire, versioned):
    entries = fill(wire, versioned)
    assert [entries_of(page) for page in pages(s3, versioned, 1)] == [[each] for each in entries]
    assert sum(map(entries_of, pages(s3, versioned, 1, Prefix="d/")), []) == entries[3:9]
    grouped = list(pages(s3, versioned, 1, Delimiter="/"))
    assert sum(map(entries_of, grouped), []) == entries[:3] + entries[9:]
    assert grouped[3]["CommonPrefixes"] == [{"Prefix": "d/"}]
    alone = {"versions": "", "version-id-marker": entries[0][1]}
    assert wire.call("GET", f"/{versioned}", query=alone).error == (400, "InvalidArgument")


@pytest.mark.parametrize("size", [1, 2, 4])
def test_deleting_each_page_misses_nothing(s3, wire, bucket, size):
    put(wire, f"/{bucket}/z", b"null")
    switch(s3, bucket, "Enabled")
    entries = fill(wire, bucket) + [("z", "null")]
    seen = []
    for page in pages(s3, bucket, size):
        seen += entries_of(page)
        objects = [{"Key": key, "VersionId": version} for key, version in entries_of(page)]
        assert "Errors" not in s3.delete_objects(Bucket=bucket, Delete={"Objects": objects})
    assert sorted(seen) == sorted(entries)
    s3.delete_bucket(Bucket=bucket)


def test_a_batch_says_what_it_did_to_each_entry(s3, wire, versioned, path):
    first, marker, last = put(wire, path, b"1"), mark(wire, path), put(wire, path, b"2")
    objects = [{"Key": "key", "VersionId": version} for version in (last, marker, "bad")]
    reply = s3.delete_objects(Bucket=versioned, Delete={"Objects": [*objects, {"Key": "key"}]})
    added = reply["Deleted"][2]["DeleteMarkerVersionId"]
    assert reply["Deleted"] == [
        objects[0],
        objects[1] | {"DeleteMarker": True, "DeleteMarkerVersionId": marker},
        {"Key": "key", "DeleteMarker": True, "DeleteMarkerVersionId": added},
    ]
    assert [(error["VersionId"], error["Code"]) for error in reply["Errors"]] == [
        ("bad", "InvalidArgument")
    ]
    assert listed(s3, versioned) == ([first], [added + "*"])


def test_a_batch_deletes_many_versions_of_one_key(s3, versioned):
    marked = s3.delete_objects(Bucket=versioned, Delete={"Objects": [{"Key": "key"}] * 130})
    ids = [entry["DeleteMarkerVersionId"] for entry in marked["Deleted"]]
    assert listed(s3, versioned) == ([], [ids[-1] + "*", *reversed(ids[:-1])])
    objects = [{"Key": "key", "VersionId": version} for version in ids]
    s3.delete_objects(Bucket=versioned, Delete={"Objects": objects, "Quiet": True})
    assert listed(s3, versioned) == ([], [])


def test_conditions_on_writes_go_by_the_current_version(s3, wire, versioned, path):
    create = {"if-none-match": "*"}
    first = put(wire, path, b"1", create)
    assert wire.call("PUT", path, b"x", headers=create).status == 412
    second = put(wire, path, b"2", {"if-match": etag_of(b"1")})
    assert wire.call("PUT", path, b"x", headers={"if-match": etag_of(b"1")}).status == 412
    marker = mark(wire, path)
    assert wire.call("PUT", path, b"x", headers={"if-match": etag_of(b"2")}).status == 404
    assert wire.call("DELETE", path, headers={"if-match": "*"}).status == 412
    third = put(wire, path, b"3", create)
    assert listed(s3, versioned) == ([third + "*", second, first], [marker])


@pytest.mark.parametrize(
    "name, of_old, of_new",
    [("if-match", etag_of(b"old"), etag_of(b"newer")), ("x-amz-if-match-size", "3", "5")],
)
def test_conditions_on_deletes_go_by_the_named_version(wire, versioned, path, name, of_old, of_new):
    old = put(wire, path, b"old")
    put(wire, path, b"newer")
    assert wire.call("DELETE", path, headers={name: of_old}).status == 412
    assert call(wire, "DELETE", path, old, {name: of_new}).status == 412
    assert call(wire, "GET", path, old).body == b"old"
    assert call(wire, "DELETE", path, old, {name: of_old}).status == 204
    assert call(wire, "GET", path, old).status == 404
    assert wire.ok("DELETE", path, headers={name: of_new}).headers["x-amz-delete-marker"]


def test_a_bucket_with_only_a_marker_is_not_deleted(wire, versioned, path):
    marker = mark(wire, path)
    refusal = wire.call("DELETE", f"/{versioned}")
    assert refusal.error == (409, "BucketNotEmpty")
    assert "delete markers" in refusal.text("Message")
    call(wire, "DELETE", path, marker)
    wire.ok("DELETE", f"/{versioned}")


def test_attributes_are_those_of_the_named_version(s3, wire, versioned, path):
    s3_key = {"Bucket": versioned, "Key": "key"}
    plain = s3.put_object(**s3_key, Body=b"plain", ChecksumAlgorithm="SHA256")
    wire.put_in_parts(path, [b"one part"])
    names = ["ETag", "Checksum", "ObjectParts", "StorageClass", "ObjectSize"]
    old = s3.get_object_attributes(**s3_key, VersionId=plain["VersionId"], ObjectAttributes=names)
    assert (old["VersionId"], old["ETag"]) == (plain["VersionId"], plain["ETag"].strip('"'))
    assert (old["ObjectSize"], old["StorageClass"]) == (5, "STANDARD")
    assert old["Checksum"]["ChecksumSHA256"] == plain["ChecksumSHA256"]
    assert "ObjectParts" not in old
    new = s3.get_object_attributes(**s3_key, ObjectAttributes=["ObjectParts"])
    assert new["ObjectParts"]["TotalPartsCount"] == 1
    assert new["ObjectParts"]["Parts"] == [{"PartNumber": 1, "Size": 8}]
    assert "ETag" not in new

    def ask(names):
        return wire.call("GET", path, None, {"attributes": ""}, {"x-amz-object-attributes": names})

    assert ask("ETag,Colour").error == (400, "InvalidArgument")
    mark(wire, path)
    assert ask("ETag").error == (404, "NoSuchKey")


def test_mfa_delete_is_refused(s3, wire, bucket):
    inner = "<Status>Enabled</Status><MfaDelete>Enabled</MfaDelete>"
    body = f"<VersioningConfiguration>{inner}</VersioningConfiguration>".encode()
    assert wire.call("PUT", f"/{bucket}", body, {"versioning": ""}).error == (501, "NotImplemented")
    assert "Status" not in s3.get_bucket_versioning(Bucket=bucket)
