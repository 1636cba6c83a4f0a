"""Buckets that replicate, and the means to wait for them and to compare them."""

import json
import uuid

from node import ACCESS_KEY, MIB, SECRET_KEY, wait_until
from other_servers import s3_client

MASTER_KEY = {"TALUS_MASTER_KEY": "ab" * 32}


def root_client(node):
    return s3_client(node.url, ACCESS_KEY, SECRET_KEY)


def command(node, *words):
    result = node.admin(*words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def add_remote(node, url, access_key=ACCESS_KEY, secret_key=SECRET_KEY):
    name = f"r-{uuid.uuid4().hex[:8]}"
    keys = ["--access-key", access_key, "--secret-key", secret_key]
    command(node, "remote", "add", name, "--url", url, *keys)
    return name


def new_bucket(s3, name=None, is_versioned=True, **options):
    name = name or f"b-{uuid.uuid4().hex[:12]}"
    s3.create_bucket(Bucket=name, **options)
    if is_versioned:
        s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    return name


def rule(destination, priority=1, markers="Enabled", **changes):
    return {
        "Status": "Enabled",
        "Priority": priority,
        "Filter": {},
        "DeleteMarkerReplication": {"Status": markers},
        "Destination": {"Bucket": f"arn:aws:s3:::{destination}"},
    } | changes


def put_rules(s3, bucket, remote, *rules):
    configuration = {"Role": f"arn:aws:iam:::role/{remote}", "Rules": list(rules)}
    s3.put_bucket_replication(Bucket=bucket, ReplicationConfiguration=configuration)


def put_in_parts(s3, bucket, key, data, **options):
    upload = {"Bucket": bucket, "Key": key}
    upload["UploadId"] = s3.create_multipart_upload(**upload, **options)["UploadId"]
    algorithm = {name: value for name, value in options.items() if name == "ChecksumAlgorithm"}
    parts = []
    for number, start in enumerate(range(0, len(data), 5 * MIB), 1):
        body = data[start:][: 5 * MIB]
        part = s3.upload_part(**upload, PartNumber=number, Body=body, **algorithm)
        names = ["ETag", *(f"Checksum{name}" for name in algorithm.values())]
        parts.append({"PartNumber": number} | {name: part[name] for name in names})
    return s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts})


def history(s3, bucket, fields=("Key", "VersionId", "LastModified", "IsLatest", "ETag", "Size")):
    """Versions, and then delete markers, as they are listed."""
    pages = list(s3.get_paginator("list_object_versions").paginate(Bucket=bucket))
    kinds = ["Versions", "DeleteMarkers"]
    rows = [row for kind in kinds for page in pages for row in page.get(kind, [])]
    return [tuple(row.get(field) for field in fields) for row in rows]


def read(s3, bucket, key, **options):
    return s3.get_object(Bucket=bucket, Key=key, **options)["Body"].read()


def status_of(s3, bucket, key, **options):
    return s3.head_object(Bucket=bucket, Key=key, **options).get("ReplicationStatus")


def queue_of(node, bucket):
    rows = json.loads(node.admin_wire.ok("GET", "/admin/replication").body)["buckets"]
    return next(row for row in rows if row["bucket"] == bucket)


def await_queue(node, bucket, failed=0):
    """Until all that was written before has been sent, but for that many failed versions."""

    def is_settled():
        if node.metrics()['talus_projector_lag_changes{projector="replication"}']:
            return False
        queue = queue_of(node, bucket)
        return (queue["pending"], queue["failed"], queue["backfilling"]) == (0, failed, False)

    wait_until(is_settled, f"{bucket} has nothing pending, and {failed} failures")


def await_trouble(node, bucket, text):
    wait_until(lambda: text in (queue_of(node, bucket)["trouble"] or ""), f"the status has {text}")


def failures(node, bucket):
    rows = command(node, "replication", "failures", bucket)["failures"]
    return {row["key"]: row["reason"] for row in rows}
