"""The same keys try the same requests on a real MinIO, and on a Talus that has imported them."""

import pytest
import urllib3
from botocore.exceptions import ClientError
from identities import bucket_names, command, is_allowed, policy_file, rule
from node import Node
from other_servers import Minio, s3_client

# Making the identities takes over a hundred runs of mc, so one worker does it for all tests.
pytestmark = [pytest.mark.xdist_group("minio_rights"), pytest.mark.timeout(900)]

SECRET = "the-same-secret"
READ, WRITE, LIST = "s3:GetObject", "s3:PutObject", "s3:ListBucket"
HOLD = "s3:PutObjectLegalHold"
EVERYTHING = rule("Allow", "s3:*")
POLICIES = {
    "slash": [rule("Allow", "s3:*", "alpha/*")],
    "bare": [rule("Allow", "s3:*", "alpha")],
    "suffix": [rule("Allow", "s3:*", ["*-logs", "alpha/?"])],
    "fenced": [EVERYTHING, rule("Deny", "s3:*", ["beta-logs/*", "alpha/secret/*", "alpha/dir"])],
    "home": [
        rule("Allow", [READ, WRITE], "alpha/home/${aws:username}/*"),
        rule("Allow", LIST, "alpha", {"StringLike": {"s3:prefix": "home/${aws:username}/*"}}),
    ],
    "maker": [rule("Allow", "s3:CreateBucket", "made-*")],
    "versions": [rule("Allow", ["s3:GetObjectVersion", "s3:ListBucketVersions"], "alpha*")],
    "keeper": [EVERYTHING, rule("Deny", "s3:DeleteObjectVersion")],
    "getter": [rule("Allow", "s3:Get*", "alpha*"), rule("Allow", "s3:ListAllMyBuckets")],
    "tagged": [rule("Allow", READ, "alpha/*", {"StringEquals": {"s3:ExistingObjectTag/a": "b"}})],
    "referer": [EVERYTHING, rule("Deny", READ, "*", {"StringLike": {"aws:Referer": "*"}})],
    "paged": [rule("Allow", LIST, "*", {"NumericNotEquals": {"s3:max-keys": "7"}})],
    "tagkeys": [
        rule("Allow", WRITE, "*", {"ForAnyValue:StringNotEquals": {"s3:RequestObjectTagKeys": "a"}})
    ],
    "copier": [
        rule("Allow", READ, "alpha/*", {"StringEquals": {"s3:ExistingObjectTag/a": "b"}}),
        rule("Allow", [WRITE, "s3:GetObjectAttributes"]),
    ],
    "labeller": [rule("Allow", WRITE, "*", {"StringEquals": {"s3:RequestObjectTag/x": "y"}})],
    "classy": [rule("Allow", WRITE, "*", {"StringLike": {"s3:x-amz-storage-class": "STAND*"}})],
    "holder": [
        rule("Allow", HOLD, "*", {"StringEquals": {"s3:object-lock-legal-hold": "OFF"}}),
    ],
    "pruner": [rule("Allow", "s3:DeleteObject", "*", {"StringLike": {"s3:versionid": "?*"}})],
    "nearby": [rule("Allow", READ, "*", {"IpAddress": {"aws:SourceIp": "127.0.0.0/8"}})],
    "faraway": [rule("Allow", READ, "*", {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}})],
    "unjudged": [rule("Allow", READ, "*", {"StringEquals": {"aws:principaltype": "User"}})],
    "undenied": [EVERYTHING, rule("Deny", READ, "*", {"StringEquals": {"aws:groups": "none"}})],
}
BUILT_IN = ["readwrite", "readonly", "writeonly", "consoleAdmin", "diagnostics"]
# The parent of each service account, and its own policy.
ACCOUNTS = {
    "sa-inherits": ("home", None),
    "sa-narrow": ("readwrite", [rule("Allow", [READ, LIST], "alpha*")]),
    "sa-wider": ("readonly", [EVERYTHING]),
    "sa-off": ("readwrite", None),
    "sa-of-off": ("off", None),
    "sa-root": (Minio.access_key, None),
    "sa-root-narrow": (Minio.access_key, [rule("Allow", WRITE, "beta-logs/*")]),
}
OTHERS = ["nothing", "off", "member", "suspended", "odd+name@x"]
KEYS = [*POLICIES, *BUILT_IN, *OTHERS, *ACCOUNTS]

OBJECTS = ["plain", "tagged", "secret/x", "home/home/x", "home/other/x", "k", "é", "dir/"]
TAGS = {"TagSet": [{"Key": "a", "Value": "b"}]}
PUBLIC = """{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*",
    "Action": "s3:GetObject", "Resource": "arn:aws:s3:::open/*"}]}"""
EXPIRY = {"ID": "r", "Status": "Enabled", "Filter": {"Prefix": "x/"}, "Expiration": {"Days": 9}}


def requests(key, root):
    """Yields a name, a method of boto3 and its arguments. Root prepares what they change."""
    alpha = {"Bucket": "alpha"}
    plain = alpha | {"Key": "plain"}
    version = plain | {"VersionId": root.head_object(**plain)["VersionId"]}
    doomed = alpha | {"Key": "doomed"}
    started = root.create_multipart_upload(**doomed, Tagging="x=y")
    upload = doomed | {"UploadId": started["UploadId"]}
    made = "made-" + "".join(letter for letter in key.lower() if letter.isalnum())
    for name in OBJECTS:
        yield f"get {name}", "get_object", alpha | {"Key": name}
    for bucket in ["beta-logs", "open"]:
        yield f"get in {bucket}", "get_object", {"Bucket": bucket, "Key": "plain"}
        yield f"put in {bucket}", "put_object", {"Bucket": bucket, "Key": "new"}
        yield f"list {bucket}", "list_objects_v2", {"Bucket": bucket}
    yield "head missing", "head_object", alpha | {"Key": "missing"}
    yield "get version", "get_object", version
    yield "tags of version", "get_object_tagging", version
    yield "attributes", "get_object_attributes", plain | {"ObjectAttributes": ["ETag"]}
    yield "object acl", "get_object_acl", plain
    yield "put", "put_object", doomed
    yield "put at home", "put_object", alpha | {"Key": "home/home/new"}
    yield "put with tags", "put_object", doomed | {"Tagging": "a=b&c=d"}
    yield "put with acl", "put_object", doomed | {"ACL": "public-read"}
    yield "copy", "copy_object", doomed | {"CopySource": "alpha/plain"}
    tagged = {"CopySource": "alpha/tagged"}
    yield "copy tagged", "copy_object", doomed | tagged | {"TaggingDirective": "REPLACE"}
    yield "copy part", "upload_part_copy", upload | tagged | {"PartNumber": 2}
    etag = {"ObjectAttributes": ["ETag"]}
    yield "attributes of tagged", "get_object_attributes", alpha | {"Key": "tagged"} | etag
    lifted = {"Bucket": "vault", "Key": "plain", "LegalHold": {"Status": "OFF"}}
    yield "lift hold", "put_object_legal_hold", lifted
    yield "tag", "put_object_tagging", doomed | {"Tagging": TAGS}
    yield "untag", "delete_object_tagging", doomed
    last = root.put_object(**doomed)["VersionId"]
    yield "delete version", "delete_object", doomed | {"VersionId": last}
    yield "delete", "delete_object", doomed
    root.put_object(**doomed)
    yield "start upload", "create_multipart_upload", doomed
    yield "part", "upload_part", upload | {"PartNumber": 1, "Body": b"x"}
    yield "parts", "list_parts", upload
    yield "abort", "abort_multipart_upload", upload
    yield "list home", "list_objects_v2", alpha | {"Prefix": "home/home/"}
    yield "list a page", "list_objects_v2", alpha | {"MaxKeys": 3}
    for method in ["head_bucket", "list_objects", "list_object_versions", "list_multipart_uploads"]:
        yield method, method, alpha
    for setting in ["location", "policy", "acl", "versioning", "tagging", "encryption"]:
        yield f"read {setting}", f"get_bucket_{setting}", alpha
    rules = {"LifecycleConfiguration": {"Rules": [EXPIRY]}}
    yield "set lifecycle", "put_bucket_lifecycle_configuration", alpha | rules
    yield "set tags", "put_bucket_tagging", alpha | {"Tagging": TAGS}
    yield "drop policy", "delete_bucket_policy", alpha
    locked = {"Bucket": f"{made}-locked", "ObjectLockEnabledForBucket": True}
    yield "create locked", "create_bucket", locked
    yield "create", "create_bucket", {"Bucket": made}
    if made in bucket_names(root):
        yield "list the created", "list_objects_v2", {"Bucket": made}
        yield "delete the created", "delete_bucket", {"Bucket": made}
    for name in bucket_names(root):
        if name.startswith("made-"):
            root.delete_bucket(Bucket=name)


def posts_form(s3):
    fields = {"x-amz-storage-class": "STANDARD"}
    form = s3.generate_presigned_post("beta-logs", "posted", dict(fields), [fields])
    with urllib3.PoolManager() as pool:
        reply = pool.request("POST", form["url"], form["fields"] | {"file": ("file", b"x")})
    assert reply.status in (204, 403), reply.data
    return reply.status == 204


def deletes_version_in_batch(s3, root):
    version = root.put_object(Bucket="alpha", Key="batch")["VersionId"]
    batch = {"Objects": [{"Key": "batch", "VersionId": version}]}
    is_allowed(s3.delete_objects, Bucket="alpha", Delete=batch)
    versions = root.list_object_versions(Bucket="alpha", Prefix="batch").get("Versions", [])
    return version not in [row["VersionId"] for row in versions]


def with_header(s3, name, value):
    def add(request, **_):
        request.headers[name] = value

    s3.meta.events.register("before-send", add)
    return s3


def rights(s3, root, key):
    allowed = set()
    for name, method, named in requests(key, root):
        if is_allowed(getattr(s3, method), **named):
            allowed.add(name)
    if posts_form(s3):
        allowed.add("form")
    if deletes_version_in_batch(s3, root):
        allowed.add("batch")
    if is_allowed(s3.list_buckets):
        allowed |= {"list buckets", *(f"see {name}" for name in bucket_names(s3))}
    return allowed


def fill(root):
    for bucket in ["alpha", "beta-logs", "open"]:
        root.create_bucket(Bucket=bucket)
    root.put_bucket_versioning(Bucket="alpha", VersioningConfiguration={"Status": "Enabled"})
    root.put_bucket_policy(Bucket="open", Policy=PUBLIC)
    for name in [*OBJECTS, "doomed"]:
        root.put_object(Bucket="alpha", Key=name)
    root.put_object(Bucket="alpha", Key="tagged", Tagging="a=b")
    root.put_object(Bucket="beta-logs", Key="plain")
    root.put_object(Bucket="open", Key="plain")
    root.create_bucket(Bucket="vault", ObjectLockEnabledForBucket=True)
    root.put_object(Bucket="vault", Key="plain")


def make_identities(minio):
    def admin(noun, verb, *arguments):
        minio.mc("admin", *noun.split(), verb, "old", *arguments)

    for name in [*POLICIES, *BUILT_IN, *OTHERS]:
        admin("user", "add", name, SECRET)
    for name, statements in POLICIES.items():
        admin("policy", "create", name, policy_file(minio.folder, *statements))
    for name in [*POLICIES, *BUILT_IN]:
        admin("policy", "attach", name, "--user", name)
    for name in ["off", "suspended", "odd+name@x"]:
        admin("policy", "attach", "readwrite", "--user", name)
    admin("group", "add", "the team", "member")
    admin("policy", "attach", "fenced", "readonly", "--group", "the team")
    admin("group", "add", "paused", "suspended")
    admin("group", "disable", "paused")
    for name, (parent, statements) in ACCOUNTS.items():
        own = ["--policy", policy_file(minio.folder, *statements)] if statements else []
        admin("user svcacct", "add", parent, "--access-key", name, "--secret-key", SECRET, *own)
    admin("user svcacct", "disable", "sa-off")
    admin("user", "disable", "off")
    minio.mc("admin", "cluster", "iam", "export", "old")
    return minio.folder / "old-iam-info.zip"


class Move:
    def __init__(self, minio, node):
        self.minio = minio
        self.node = node
        self.root = s3_client(node.url, node.wire.access_key, node.wire.secret_key)
        fill(minio.s3)
        fill(self.root)
        self.arguments = ["import", "iam", make_identities(minio), "--minio-root", minio.access_key]
        self.report = command(node, *self.arguments, status=1)


@pytest.fixture(scope="module")
def move(shared_minio, tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("move")).start()
    try:
        yield Move(shared_minio, node)
    finally:
        node.stop()


READS = {"get in beta-logs", "get in open", "get version", "head missing"}
READS |= {f"get {name}" for name in OBJECTS}
# All that Talus refuses and MinIO allows. The report names each policy.
SIDE_READS = {"attributes", "attributes of tagged", "copy", "copy tagged", "copy part"}
LOST = {"unjudged": READS, "undenied": READS | SIDE_READS}


@pytest.mark.parametrize("key", KEYS)
def test_a_key_has_the_rights_that_it_had(move, key):
    # After some refusals, MinIO closes the connection without saying so.
    old = with_header(s3_client(move.minio.url, key, SECRET), "Connection", "close")
    before = rights(old, move.minio.s3, key)
    after = rights(s3_client(move.node.url, key, SECRET), move.root, key)
    assert after - before == set()
    assert before - after == LOST.get(key, set())
    has_none = {"nothing", "off", "suspended", "diagnostics", "sa-off", "sa-of-off", "unjudged"}
    has_none |= {"labeller", "classy", "holder", "faraway"}
    assert bool(after) == (key not in has_none)


def test_the_report_names_each_policy_that_lost_a_right(move):
    assert move.report["not_imported"] == []
    narrowed = {row["name"] for row in move.report["narrowed"]}
    assert narrowed == {*LOST, "consoleAdmin", "diagnostics"}
    assert "suspended" in [row["name"] for row in move.report["notes"]]
    assert move.report["keys"]["created"] == len(ACCOUNTS)


def test_the_report_names_each_policy_that_tests_the_address(move):
    notes = move.report["notes"]
    assert {row["name"] for row in notes if "proxy" in row["reason"]} == {"nearby", "faraway"}


def test_a_forwarded_address_opens_nothing(move):
    s3 = with_header(s3_client(move.node.url, "faraway", SECRET), "X-Forwarded-For", "192.0.2.1")
    assert not is_allowed(s3.get_object, Bucket="alpha", Key="plain")


def test_a_write_that_meets_a_condition_is_let_in(move):
    writes = {"labeller": {"Tagging": "x=y"}, "classy": {"StorageClass": "STANDARD"}}
    for key, named in writes.items():
        s3 = s3_client(move.node.url, key, SECRET)
        assert is_allowed(s3.put_object, Bucket="alpha", Key="met", **named)


def test_a_fresh_export_changes_nothing(move):
    move.arguments[2].unlink()
    move.minio.mc("admin", "cluster", "iam", "export", "old")
    again = command(move.node, *move.arguments, status=1)
    for kind in ["policies", "groups", "users", "keys"]:
        count = move.report[kind]["created"]
        assert again[kind] == {"created": 0, "unchanged": count, "replaced": 0, "refused": 0}


def test_readwrite_does_its_daily_work_with_mc(move, tmp_path):
    mc = move.minio.mc
    large = tmp_path / "large"
    large.write_bytes(bytes(70 * 1024 * 1024))
    mc("alias", "set", "new", move.node.url, "readwrite", SECRET, "--api", "S3v4")
    mc("mb", "new/daily")
    mc("mb", "--ignore-existing", "new/daily")
    mc("version", "enable", "new/daily")
    mc("cp", "--tags", "a=b", large, "new/daily/large")
    assert "-" in move.root.head_object(Bucket="daily", Key="large")["ETag"]
    mc("cp", "new/daily/large", "new/daily/copy")
    mc("tag", "set", "new/daily/copy", "colour=green")
    assert "green" in mc("tag", "list", "new/daily/copy")
    assert "copy" in mc("ls", "--versions", "new/daily")
    assert "daily" in mc("ls", "new")
    mc("rb", "--force", "new/daily")
    assert "daily" not in bucket_names(move.root)


def test_an_acl_that_minio_ignores_opens_nothing(move):
    s3 = s3_client(move.node.url, "readwrite", SECRET)
    s3.put_object(Bucket="alpha", Key="habit", ACL="public-read")
    s3.create_bucket(Bucket="habit", ACL="public-read", ObjectOwnership="ObjectWriter")
    with pytest.raises(ClientError, match="OwnershipControlsNotFound"):
        move.root.get_bucket_ownership_controls(Bucket="habit")
    assert move.node.wire.send("GET", "/alpha/habit").status == 403
    assert move.node.wire.send("GET", "/habit").status == 403
    assert not is_allowed(s3.put_bucket_acl, Bucket="habit", ACL="public-read")
    s3.delete_bucket(Bucket="habit")
