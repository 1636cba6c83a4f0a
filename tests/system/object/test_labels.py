"""Storage classes and redirect locations are kept with an object, and change nothing else."""

import pytest
from forms import form_body, post, sign_form

CLASS = "x-amz-storage-class"
REDIRECT = "x-amz-website-redirect-location"
LABELS = {CLASS: "STANDARD_IA", REDIRECT: "/new.html"}


def labels_of(wire, path, method="HEAD"):
    headers = wire.ok(method, path).headers
    return {name: headers[name] for name in LABELS if name in headers}


def test_every_storage_class_is_kept(s3, bucket):
    for name in s3.meta.service_model.shape_for("StorageClass").enum:
        s3.put_object(Bucket=bucket, Key=name, Body=b"dump", StorageClass=name)
        got = s3.get_object(Bucket=bucket, Key=name)
        assert got.get("StorageClass") == (None if name == "STANDARD" else name)
        assert got["Body"].read() == b"dump"
        asked = {"ObjectAttributes": ["StorageClass"]}
        assert s3.get_object_attributes(Bucket=bucket, Key=name, **asked)["StorageClass"] == name
    for listed in [
        s3.list_objects(Bucket=bucket)["Contents"],
        s3.list_objects_v2(Bucket=bucket)["Contents"],
        s3.list_object_versions(Bucket=bucket)["Versions"],
    ]:
        assert listed and all(entry["StorageClass"] == entry["Key"] for entry in listed)


def test_labels_survive_a_change_of_tags(wire, path):
    wire.ok("PUT", path, b"", headers=LABELS | {"x-amz-tagging": "a=b"})
    wire.ok("DELETE", path, query={"tagging": ""})
    assert labels_of(wire, path) == labels_of(wire, path, "GET") == LABELS


def test_a_form_has_labels(wire, bucket, path):
    fields = sign_form(wire, bucket, {"key": "key"} | LABELS)
    assert post(wire, bucket, form_body(fields)).status == 204
    assert labels_of(wire, path) == LABELS


def test_an_upload_in_parts_has_labels(wire, bucket, path):
    upload = wire.create_upload(path, LABELS)
    assert wire.put_part(path, upload, 1, b"x").status == 200
    uploads = wire.ok("GET", f"/{bucket}", query={"uploads": ""})
    parts = wire.ok("GET", path, query={"uploadId": upload})
    assert uploads.text("Upload/StorageClass") == parts.text("StorageClass") == LABELS[CLASS]
    assert wire.complete(path, upload, [(1, b"x")]).status == 200
    assert labels_of(wire, path) == LABELS


@pytest.mark.parametrize("directive", ["COPY", "REPLACE"])
@pytest.mark.parametrize("own", [{}, {CLASS: "ONEZONE_IA"}, {REDIRECT: "https://example.test/"}])
def test_a_copy_has_only_its_own_labels(wire, path, directive, own):
    wire.ok("PUT", path, b"data", headers=LABELS | {"x-amz-meta-a": "b"})
    copying = {"x-amz-copy-source": path, "x-amz-metadata-directive": directive}
    # A label is enough of a change for a copy onto itself.
    target = path if own else f"{path}2"
    wire.ok("PUT", target, headers=copying | own)
    assert labels_of(wire, target) == own
    assert ("x-amz-meta-a" in wire.ok("HEAD", target).headers) == (directive == "COPY")


def test_an_archived_object_shows_as_restored(wire, bucket, path):
    wire.ok("PUT", path, b"data", headers={CLASS: "DEEP_ARCHIVE"})
    wire.ok("PUT", f"{path}2", b"data", headers={CLASS: "GLACIER_IR"})
    assert wire.ok("HEAD", path).headers["x-amz-restore"].startswith('ongoing-request="false"')
    assert "x-amz-restore" not in wire.ok("HEAD", f"{path}2").headers
    asking = {"x-amz-optional-object-attributes": "RestoreStatus"}
    status = "Contents/RestoreStatus/IsRestoreInProgress"
    assert wire.ok("GET", f"/{bucket}", headers=asking).texts(status) == ["false"]
    assert wire.ok("GET", f"/{bucket}").texts(status) == []


@pytest.mark.parametrize(
    "headers, code",
    [
        ({CLASS: "TAPE"}, "InvalidStorageClass"),
        ({CLASS: "standard_ia"}, "InvalidStorageClass"),
        ({REDIRECT: "new.html"}, "InvalidRedirectLocation"),
        ({REDIRECT: "javascript:alert(1)"}, "InvalidRedirectLocation"),
        ({REDIRECT: "/" + "a" * 2048}, "InvalidRedirectLocation"),
    ],
)
def test_a_bad_label_stores_nothing(wire, old, headers, code):
    assert wire.call("PUT", old, b"new", headers=headers).error == (400, code)
    assert wire.call("POST", old, None, {"uploads": ""}, headers).error == (400, code)


def test_labels_wait_for_format_2(new_node):
    wire = new_node("--hold-format").start().wire
    wire.ok("PUT", "/bucket")
    wire.ok("PUT", "/bucket/key", b"", headers={CLASS: "STANDARD"})
    for name, value in LABELS.items():
        reply = wire.call("PUT", "/bucket/key", b"", headers={name: value})
        assert "needs format 2" in reply.text("Message")
