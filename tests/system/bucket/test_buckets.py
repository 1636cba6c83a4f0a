import uuid

import pytest


def configuration(location):
    inner = f"<LocationConstraint>{location}</LocationConstraint>"
    return f"<CreateBucketConfiguration>{inner}</CreateBucketConfiguration>".encode()


def test_a_bucket_is_created_listed_and_deleted(s3, wire):
    name = f"life.{uuid.uuid4().hex}"
    assert s3.create_bucket(Bucket=name)["Location"] == f"/{name}"
    assert wire.ok("HEAD", f"/{name}").headers["x-amz-bucket-region"] == "us-east-1"
    assert name in [entry["Name"] for entry in s3.list_buckets()["Buckets"]]
    assert s3.get_bucket_location(Bucket=name)["LocationConstraint"] is None
    assert "Status" not in s3.get_bucket_versioning(Bucket=name)
    s3.delete_bucket(Bucket=name)
    assert wire.call("HEAD", f"/{name}").status == 404
    assert wire.call("DELETE", f"/{name}").error == (404, "NoSuchBucket")
    assert name not in [entry["Name"] for entry in s3.list_buckets()["Buckets"]]


def test_any_location_is_echoed(s3, wire):
    name = uuid.uuid4().hex
    wire.but(region="attic").ok("PUT", f"/{name}", configuration("attic &amp; cellar"))
    assert s3.get_bucket_location(Bucket=name)["LocationConstraint"] == "attic & cellar"
    assert wire.ok("HEAD", f"/{name}").headers["x-amz-bucket-region"] == "attic & cellar"


@pytest.mark.parametrize("location", ["x" * 64, "a&#13;&#10;Set-Cookie: b"])
def test_a_location_must_fit_in_a_header(wire, location):
    reply = wire.call("PUT", "/nowhere", configuration(location))
    assert reply.error == (400, "InvalidLocationConstraint")
    assert wire.call("HEAD", "/nowhere").status == 404


def test_creating_a_bucket_again_keeps_its_objects(wire, bucket, path):
    wire.ok("PUT", path, b"kept")
    assert wire.call("PUT", f"/{bucket}").status == 200
    again = wire.call("PUT", f"/{bucket}", configuration("eu-west-1"))
    assert again.error == (409, "BucketAlreadyOwnedByYou")
    assert wire.read(path) == b"kept"


@pytest.mark.parametrize("name", ["ab", "a" * 64, "Upper", "a_b", "-ab", "a..b", "10.0.0.1", "a b"])
def test_a_bad_name_is_refused(wire, name):
    assert wire.call("PUT", f"/{name}").error == (400, "InvalidBucketName")


def test_a_bucket_with_an_object_is_not_deleted(wire, bucket, path):
    wire.ok("PUT", path, b"")
    assert wire.call("DELETE", f"/{bucket}").error == (409, "BucketNotEmpty")
    assert wire.read(path) == b""


def test_open_uploads_go_with_their_bucket(wire, bucket, path):
    upload = wire.create_upload(path)
    wire.ok("DELETE", f"/{bucket}")
    wire.ok("PUT", f"/{bucket}")
    assert wire.ok("GET", f"/{bucket}", query={"uploads": ""}).texts("Upload") == []
    assert wire.put_part(path, upload, 1, b"x").error == (404, "NoSuchUpload")


def test_buckets_are_listed_in_pages(wire):
    prefix = uuid.uuid4().hex
    names = [prefix + letter for letter in "abc"]
    for name in reversed(names):
        wire.ok("PUT", f"/{name}")
    query = {"prefix": prefix, "max-buckets": 2}
    first = wire.ok("GET", "/", query=query)
    last = wire.ok(
        "GET", "/", query=query | {"continuation-token": first.text("ContinuationToken")}
    )
    assert first.texts("Buckets/Bucket/Name") == names[:2]
    assert last.texts("Buckets/Bucket/Name") == names[2:]
    assert last.texts("ContinuationToken") == []


@pytest.mark.parametrize("host", ["{}.s3.test", "{}.s3.test:9000", "{}.S3.Test"])
def test_a_host_name_can_name_the_bucket(wire, bucket, host):
    headers = {"host": host.format(bucket)}
    wire.ok("PUT", "/a/b", b"by host", headers=headers)
    assert wire.read(f"/{bucket}/a/b") == b"by host"
    assert wire.ok("GET", "/", headers=headers).texts("Contents/Key") == ["a/b"]


@pytest.mark.parametrize("host", ["s3.test", "others3.test", "[::1]:9000"])
def test_other_hosts_use_the_path(wire, path, host):
    wire.ok("PUT", path, b"by path", headers={"host": host})
    assert wire.read(path) == b"by path"
