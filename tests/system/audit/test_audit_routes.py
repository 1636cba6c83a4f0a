"""Every route that changes anything must leave an entry. A new route fails here until it is used in
one of these tests, or is excused with its reason."""

import json
import re
import zipfile

import boto3
import pytest
from access import statement
from channels import queue_arn
from forms import form_body, post, sign_form
from iam import Keys
from identities import command, policy_file, rule
from node import ACCESS_KEY, MIB, ROOT, ROOT_KEYS, SECRET_KEY, wait_until
from sites import add_remote, await_queue, new_bucket, put_in_parts, put_rules, root_client
from sites import rule as replication_rule
from trail import entries

SECRET = "a-secret-that-must-stay-out"
S3_WITHOUT_ENTRY = {
    "Preflight": "It changes nothing.",
    "OfferReplica": "It only asks which chunks are there.",
    "UploadPart": "A part changes no object until its upload is completed.",
    "UploadPartCopy": "The same.",
    "PutReplicaPart": "The same.",
}
ADMIN_WITHOUT_ENTRY = {
    "They change no object, setting or identity.": """gc/run scrub/run repack/run backup/hold
        backup/release nodes/delete drives/add drives/replace drives/remove""",
    "They only read.": "audit/search backup/chunks imports/report imports/notes",
    "Each expiry has its own entry.": "lifecycle/run",
    "It needs a second master key: see test_key_rotation.py.": "master-key/rotate",
    "It needs a restored store: see test_audit_life.py.": "resume",
}


def s3_writes():
    table = (ROOT / "s3api/core/routes.c").read_text()
    rows = re.findall(r'^    \{"(\w+)", +\{"(\w+)",', table, re.M)
    assert len(rows) == table.count("AUTHZ_")
    return {name for name, method in rows if method not in ("GET", "HEAD")}


def admin_writes():
    table = (ROOT / "src/admin/routes.c").read_text()
    rows = re.findall(r'^    \{"(POST|PUT|DELETE)", +"/admin/([^"]+)"', table, re.M)
    return {path + "delete" * (method == "DELETE") for method, path in rows}


@pytest.fixture
def store(new_node):
    return new_node(env=ROOT_KEYS | {"TALUS_MASTER_KEY": "ab" * 32}).start()


def change_settings(node, s3, bucket):
    at = {"Bucket": bucket}
    s3.put_bucket_acl(**at, ACL="public-read")
    policy = {"Version": "2012-10-17", "Statement": [statement("Allow", "s3:ListBucket", bucket)]}
    s3.put_bucket_policy(**at, Policy=json.dumps(policy))
    s3.delete_bucket_policy(**at)
    s3.put_public_access_block(**at, PublicAccessBlockConfiguration={"BlockPublicAcls": True})
    s3.delete_public_access_block(**at)
    controls = {"Rules": [{"ObjectOwnership": "BucketOwnerPreferred"}]}
    s3.put_bucket_ownership_controls(**at, OwnershipControls=controls)
    s3.delete_bucket_ownership_controls(**at)
    s3.put_bucket_tagging(**at, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
    s3.delete_bucket_tagging(**at)
    cors = {"CORSRules": [{"AllowedMethods": ["GET"], "AllowedOrigins": ["*"]}]}
    s3.put_bucket_cors(**at, CORSConfiguration=cors)
    s3.delete_bucket_cors(**at)
    s3.put_bucket_website(**at, WebsiteConfiguration={"IndexDocument": {"Suffix": "index.html"}})
    s3.delete_bucket_website(**at)
    rules = {"Rules": [{"Status": "Enabled", "Filter": {}, "Expiration": {"Days": 1}}]}
    s3.put_bucket_lifecycle_configuration(**at, LifecycleConfiguration=rules)
    s3.delete_bucket_lifecycle(**at)
    command(node, "channel", "create", "events")
    queue = {"QueueArn": queue_arn("events"), "Events": ["s3:ObjectCreated:*"]}
    queues = {"QueueConfigurations": [queue]}
    s3.put_bucket_notification_configuration(**at, NotificationConfiguration=queues)
    sealed = {"Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}]}
    s3.put_bucket_encryption(**at, ServerSideEncryptionConfiguration=sealed)
    s3.delete_bucket_encryption(**at)
    s3.put_object_lock_configuration(**at, ObjectLockConfiguration={"ObjectLockEnabled": "Enabled"})


def change_objects(node, s3, bucket):
    at = {"Bucket": bucket, "Key": "key"}
    s3.put_object(**at, Body=b"data")
    form = form_body(sign_form(node.wire, bucket, {"key": "form"}))
    assert post(node.wire, bucket, form).status == 204
    s3.copy_object(**at, CopySource=f"{bucket}/form")
    s3.put_object_acl(**at, ACL="public-read")
    s3.put_object_tagging(**at, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
    s3.delete_object_tagging(**at)
    s3.put_object_retention(**at, Retention={"Mode": "GOVERNANCE", "RetainUntilDate": "2100-01-01"})
    s3.put_object_legal_hold(**at, LegalHold={"Status": "ON"})
    node.wire.put_in_parts(f"/{bucket}/parts", [b"part"])
    s3.abort_multipart_upload(**at, UploadId=s3.create_multipart_upload(**at)["UploadId"])
    s3.delete_object(**at)
    s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": "form"}]})


def replicate(source, target, rng):
    s3 = root_client(source)
    at = {"Bucket": new_bucket(s3), "Key": "key"}
    remote = add_remote(source, target.url)
    put_rules(s3, at["Bucket"], remote, replication_rule(new_bucket(root_client(target))))

    def await_entry(operation):
        wait_until(lambda: entries(target, "--match", operation), f"the entry of {operation}")

    s3.put_object(**at, Body=b"data")
    await_entry("PutReplica")
    s3.put_object_tagging(**at, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
    await_entry("PutReplicaTags")
    s3.delete_object(**at)
    await_entry("PutReplicaMarker")
    put_in_parts(s3, at["Bucket"], "parts", rng.randbytes(6 * MIB))
    await_entry("CompleteReplica")
    await_queue(source, at["Bucket"])
    s3.delete_bucket_replication(Bucket=at["Bucket"])


def test_every_s3_write_has_an_entry(store, new_node, rng):
    s3 = root_client(store)
    bucket = new_bucket(s3)
    change_settings(store, s3, bucket)
    change_objects(store, s3, bucket)
    s3.delete_bucket(Bucket=new_bucket(s3))
    target = new_node().start()
    replicate(store, target, rng)

    found = entries(store) + entries(target)
    found = [entry for entry in found if not entry["operation"].startswith("admin:")]
    assert {entry["operation"] for entry in found} == s3_writes() - set(S3_WITHOUT_ENTRY)
    for entry in found:
        assert (entry["user"], entry["access_key"]) == ("root", ACCESS_KEY), entry
        assert entry["address"] == "127.0.0.1" and entry["bucket"] and entry["request_id"], entry


def write_export(folder):
    reader = {"Version": "2012-10-17", "Statement": [rule("Allow", ["s3:GetObject"])]}
    claims = {"parent": "app", "sa-policy": "inherited-policy"}
    account = {"parent": "app", "secretKey": SECRET, "status": "on", "claims": claims}
    files = {
        "policies": {"team": reader},
        "users": {"app": {"secretKey": SECRET, "status": "enabled"}},
        "groups": {"imported": {"status": "enabled", "members": ["app"]}},
        "svcaccts": {"app-key": account},
        "user_mappings": {},
        "group_mappings": {},
    }
    with zipfile.ZipFile(folder / "iam.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(f"iam-assets/{name}.json", json.dumps(content))
    return folder / "iam.zip"


def run_lines(node, text):
    for line in text.strip().splitlines():
        command(node, *line.split())


def test_every_admin_change_has_an_entry_and_no_secret(store, new_node, tmp_path):
    other = new_node().start()
    s3 = root_client(store)
    new_bucket(s3, "source")
    new_bucket(root_client(other), "copy")
    run_lines(
        store,
        f"""
        user create ann --access-key first-key --secret-key {SECRET}
        user set ann --can-create-buckets
        user rotate ann --keep-old --secret-key {SECRET}
        user drop-old-key ann
        user disable ann
        user enable ann
        user confine ann
        user release ann
        user open-account ann
        key add ann --access-key added-key --secret-key {SECRET}
        key disable added-key
        key enable added-key
        key remove added-key
        group create crew
        group add crew ann
        group remove crew ann
        group delete crew
        policy put reader {policy_file(tmp_path, rule("Allow", "s3:GetObject"))}
        policy attach reader --user ann
        policy detach reader --user ann
        policy delete reader
        import iam {write_export(tmp_path)}
        bucket create data
        bucket allow data ann read-only
        bucket disallow data ann
        quota set data --size 1GiB
        quota remove data
        bucket delete data
        channel create news --token {SECRET}
        channel set news --max-age 1h --token {SECRET}2
        channel attach news {other.url}/{SECRET} --secret {SECRET}
        channel detach news
        channel delete news
        kv create db --token {SECRET}
        kv delete db
        remote add far --url {other.url} --access-key {ACCESS_KEY} --secret-key {SECRET_KEY}
        remote allow far source copy
        remote disallow far source copy
        audit set --max-age 30d
        user delete ann
        user create tenant --access-key tenant-key --secret-key {SECRET}
        user open-account tenant
        """,
    )
    keys = {"aws_access_key_id": "tenant-key", "aws_secret_access_key": SECRET}
    boto3.client("sts", "us-east-1", endpoint_url=store.url, **keys).get_session_token()
    command(store, "session", "end-all")
    put_rules(s3, "source", "far", replication_rule("copy"))
    command(store, "replication", "retry", "source")
    s3.delete_bucket_replication(Bucket="source")
    order = json.dumps({"name": "far", "follow": True}).encode()
    store.admin_wire.ok("POST", "/admin/imports/run", order)
    store.admin("import", "stop", "far")
    command(store, "remote", "remove", "far")
    Keys(store).sts.get_session_token()
    command(store, "session", "end-all")

    found = entries(store, "--match", "admin:")
    excused = {path for paths in ADMIN_WITHOUT_ENTRY.values() for path in paths.split()}
    assert {entry["operation"][len("admin:") :] for entry in found} == admin_writes() - excused
    for entry in found:
        assert (entry["user"], entry["address"]) == ("root", "127.0.0.1"), entry
        assert entry["bucket"] or entry["detail"] or "end-all" in entry["operation"], entry
    assert SECRET not in json.dumps(found) and SECRET_KEY not in json.dumps(found)
