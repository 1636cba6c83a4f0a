import uuid
from datetime import datetime, timedelta, timezone

import pytest
from node import wait_until

EARLY, UNTIL, LATE = "2099-01-01T00:00:00Z", "2100-01-01T00:00:00.000Z", "2101-01-01T00:00:00Z"
BYPASS = {"x-amz-bypass-governance-retention": "true"}
HELD = {"x-amz-object-lock-legal-hold": "ON"}
DENIED = (403, "AccessDenied")


@pytest.fixture
def bucket(s3):
    name = f"lock-{uuid.uuid4().hex}"
    s3.create_bucket(Bucket=name, ObjectLockEnabledForBucket=True)
    return name


def retained(mode, until=UNTIL):
    return {"x-amz-object-lock-mode": mode, "x-amz-object-lock-retain-until-date": until}


class Version:
    def __init__(self, wire, path, headers=None):
        self.wire = wire
        self.path = path
        self.id = wire.ok("PUT", path, b"body", headers=headers).headers["x-amz-version-id"]

    def call(self, method, query=None, body=None, headers=None):
        query = {"versionId": self.id} | (query or {})
        return self.wire.call(method, self.path, body, query, headers)

    def delete(self, headers=None):
        return self.call("DELETE", headers=headers)

    def retain(self, mode=None, until=None, headers=None):
        inner = f"<Mode>{mode}</Mode><RetainUntilDate>{until}</RetainUntilDate>" if mode else ""
        body = f"<Retention>{inner}</Retention>".encode()
        return self.call("PUT", {"retention": ""}, body, headers)

    def hold(self, status):
        body = f"<LegalHold><Status>{status}</Status></LegalHold>".encode()
        return self.call("PUT", {"legal-hold": ""}, body)


def lock_headers(reply):
    return {name: value for name, value in reply.headers.items() if "object-lock" in name}


def configure(s3, bucket, **default):
    rule = {"Rule": {"DefaultRetention": default}} if default else {}
    wanted = {"ObjectLockEnabled": "Enabled"} | rule
    s3.put_object_lock_configuration(Bucket=bucket, ObjectLockConfiguration=wanted)
    assert s3.get_object_lock_configuration(Bucket=bucket)["ObjectLockConfiguration"] == wanted


def test_compliance_yields_to_nobody(wire, path):
    version = Version(wire, path, retained("COMPLIANCE"))
    for headers in ({}, BYPASS):
        assert version.delete(headers).error == DENIED
        assert version.retain("COMPLIANCE", EARLY, headers).error == DENIED
        assert version.retain("GOVERNANCE", LATE, headers).error == DENIED
        assert version.retain(headers=headers).error == DENIED
    assert UNTIL in version.delete().text("Message")
    assert lock_headers(version.call("HEAD")) == retained("COMPLIANCE")
    assert version.retain("COMPLIANCE", "2101-01-01T02:00:00+02:00").status == 200
    found = version.call("GET", {"retention": ""})
    assert found.text("RetainUntilDate") == "2101-01-01T00:00:00.000Z"


def test_governance_yields_to_a_bypass(wire, path):
    version = Version(wire, path, retained("GOVERNANCE"))
    assert version.delete().error == DENIED
    assert version.delete({"x-amz-bypass-governance-retention": "false"}).error == DENIED
    assert version.retain("GOVERNANCE", EARLY).error == DENIED
    assert version.retain("GOVERNANCE", EARLY, BYPASS).status == 200
    assert version.retain(headers=BYPASS).status == 200
    assert version.call("GET", {"retention": ""}).error == (404, "NoSuchObjectLockConfiguration")
    assert version.retain("GOVERNANCE", UNTIL).status == 200
    assert version.delete(BYPASS).status == 204
    assert version.call("HEAD").status == 404


def test_a_hold_and_a_retention_are_independent(wire, path):
    version = Version(wire, path, retained("GOVERNANCE"))
    assert version.hold("ON").status == 200
    assert lock_headers(version.call("GET")) == retained("GOVERNANCE") | HELD
    assert version.retain(headers=BYPASS).status == 200
    assert version.delete(BYPASS).error == DENIED
    assert version.hold("OFF").status == 200
    assert version.call("GET", {"legal-hold": ""}).text("Status") == "OFF"
    assert version.delete().status == 204


def test_a_lock_stays_with_its_version(wire, path):
    version = Version(wire, path, retained("COMPLIANCE") | HELD)
    wire.ok("PUT", f"{path}-copy", headers={"x-amz-copy-source": path})
    assert lock_headers(wire.ok("HEAD", f"{path}-copy")) == {}
    assert wire.ok("DELETE", path).headers["x-amz-delete-marker"] == "true"
    assert Version(wire, path).delete().status == 204
    assert version.call("DELETE", {"tagging": ""}).status == 204
    assert version.delete(BYPASS).error == DENIED
    assert version.call("GET").body == b"body"


def test_copies_and_multipart_uploads_can_be_locked(wire, path):
    lock = retained("COMPLIANCE") | HELD
    wire.put_in_parts(path, [b"parts"], lock)
    wire.ok("PUT", f"{path}-copy", headers={"x-amz-copy-source": path} | retained("GOVERNANCE"))
    assert lock_headers(wire.ok("HEAD", path)) == lock
    assert lock_headers(wire.ok("HEAD", f"{path}-copy")) == retained("GOVERNANCE")


def test_a_batch_spares_only_what_is_locked(s3, wire, bucket, path):
    locks = [{}, retained("GOVERNANCE"), retained("COMPLIANCE"), HELD]
    ids = [Version(wire, path, lock).id for lock in locks]
    batch = {"Objects": [{"Key": "key", "VersionId": version} for version in ids]}
    for bypasses, spared in [(False, ids[1:]), (True, ids[2:])]:
        reply = s3.delete_objects(Bucket=bucket, Delete=batch, BypassGovernanceRetention=bypasses)
        assert [(each["VersionId"], each["Code"]) for each in reply["Errors"]] == [
            (version, "AccessDenied") for version in spared
        ]
        left = s3.list_object_versions(Bucket=bucket)["Versions"]
        assert [each["VersionId"] for each in reversed(left)] == spared


def test_a_default_retention_is_for_new_versions_without_their_own(s3, wire, bucket, path):
    before = Version(wire, path)
    configure(s3, bucket, Mode="COMPLIANCE", Days=2)
    wire.put_in_parts(path, [b"parts"])
    (latest, _) = s3.list_object_versions(Bucket=bucket)["Versions"]
    retention = s3.get_object_retention(Bucket=bucket, Key="key")["Retention"]
    assert retention["Mode"] == "COMPLIANCE"
    until = retention["RetainUntilDate"].replace(microsecond=0)
    assert until == latest["LastModified"] + timedelta(days=2)
    own = Version(wire, path, retained("GOVERNANCE"))
    assert lock_headers(own.call("HEAD")) == retained("GOVERNANCE")
    by_default = Version(wire, path)
    configure(s3, bucket, Mode="GOVERNANCE", Years=1)
    configure(s3, bucket)
    assert by_default.delete(BYPASS).error == DENIED
    assert before.delete().status == Version(wire, path).delete().status == 204


def test_lock_can_be_enabled_later_and_then_keeps_versioning_on(s3, wire):
    name = uuid.uuid4().hex
    path = f"/{name}/key"
    wire.ok("PUT", f"/{name}")
    version = Version(wire, path)
    version.id = "null"
    assert wire.call("PUT", path, b"x", headers=HELD).error == (400, "InvalidRequest")
    assert version.hold("ON").error == (400, "InvalidRequest")
    with pytest.raises(s3.exceptions.ClientError, match="ObjectLockConfigurationNotFoundError"):
        s3.get_object_lock_configuration(Bucket=name)
    with pytest.raises(s3.exceptions.ClientError, match="InvalidBucketState"):
        configure(s3, name)
    s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    configure(s3, name)
    assert version.hold("ON").status == 200
    with pytest.raises(s3.exceptions.ClientError, match="InvalidBucketState"):
        s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Suspended"})
    wire.ok("PUT", path, b"newer")
    assert version.delete().error == DENIED
    assert version.call("GET").body == b"body"


@pytest.mark.parametrize(
    "headers",
    [
        {"x-amz-object-lock-mode": "COMPLIANCE"},
        {"x-amz-object-lock-retain-until-date": UNTIL},
        {"x-amz-object-lock-legal-hold": "YES"},
        retained("FOREVER"),
        retained("COMPLIANCE", "2001-01-01T00:00:00Z"),
        retained("COMPLIANCE", "2100-02-30T00:00:00Z"),
    ],
)
def test_a_bad_lock_stores_nothing(wire, old, headers):
    assert wire.call("PUT", old, b"new", headers=headers).error == (400, "InvalidArgument")


@pytest.mark.parametrize(
    "period, code",
    [
        ({"Days": 0}, "InvalidRetentionPeriod"),
        ({"Days": 36501}, "InvalidRetentionPeriod"),
        ({"Years": 101}, "InvalidRetentionPeriod"),
        ({"Days": 1, "Years": 1}, "MalformedXML"),
        ({}, "MalformedXML"),
    ],
)
def test_a_bad_default_is_refused(s3, bucket, period, code):
    with pytest.raises(s3.exceptions.ClientError, match=code):
        configure(s3, bucket, Mode="GOVERNANCE", **period)


def test_a_forced_deletion_waits_for_every_lock(node, wire, bucket, path):
    def force():
        return node.admin("bucket", "delete", bucket, "--force")

    held = Version(wire, path, HELD)
    governed = Version(wire, path, retained("GOVERNANCE"))
    refusal = force()
    assert refusal.returncode == 1 and "legal hold" in refusal.stderr
    held.hold("OFF")
    refusal = force()
    assert refusal.returncode == 1 and UNTIL in refusal.stderr
    assert governed.call("GET").body == b"body"
    governed.retain(headers=BYPASS)
    assert force().returncode == 0
    assert wire.call("HEAD", f"/{bucket}").status == 404


def test_a_retention_ends_by_itself(wire, path):
    version = Version(wire, path)

    def retain_briefly():
        until = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(seconds=2)
        return version.retain("COMPLIANCE", until.isoformat()).status == 200 and until

    # On a slow machine the date may have passed before it arrives.
    until = wait_until(retain_briefly, "a retention is set")
    wait_until(lambda: version.delete().status == 204, "the retention ends")
    assert datetime.now(timezone.utc) >= until
