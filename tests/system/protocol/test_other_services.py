"""What is meant for MinIO, or for another of AWS's services, is refused by its name."""

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError
from forms import form_body, post, sign_form
from node import ACCESS_KEY, SECRET_KEY, wait_until

ADMIN_CLIENT = {"user-agent": "MinIO (linux; amd64) madmin-go/3.0.70 mc/RELEASE"}
SNOWBALL = "x-amz-meta-snowball-auto-extract"


def assert_names(reply, name):
    assert reply.error == (501, "NotImplemented")
    assert name in reply.text("Message")


@pytest.mark.current
@pytest.mark.parametrize(
    "service, operation, arguments, name",
    [
        ("sns", "list_topics", {}, "SNS"),
        ("s3control", "get_public_access_block", {"AccountId": "123456789012"}, "S3 Control"),
    ],
)
def test_another_service_is_named_in_its_own_format(node, service, operation, arguments, name):
    config = Config(retries={"total_max_attempts": 1}, inject_host_prefix=False)
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    client = boto3.client(service, "us-east-1", endpoint_url=node.url, config=config, **keys)

    # S3 Control puts the account before the host's name.
    def send_to_node(request, **_):
        request.url = f"{node.url}/{request.url.split('/', 3)[3]}"

    client.meta.events.register("before-sign", send_to_node)
    client.meta.events.register("before-send", send_to_node)
    with pytest.raises(ClientError) as failure:
        getattr(client, operation)(**arguments)
    assert failure.value.response["Error"]["Code"] == "NotImplemented"
    assert name in failure.value.response["Error"]["Message"]


def test_a_directory_bucket_is_named(wire):
    assert_names(wire.but(service="s3express").call("GET", "/"), "directory buckets")


def test_minios_paths_are_named_until_a_bucket_has_them(new_node):
    wire = new_node().start().wire
    assert_names(wire.call("GET", "/minio/admin/v3/info"), "talus admin")
    assert_names(wire.send("GET", "/minio/health/other"), "health check")
    assert_names(wire.send("GET", "/minio/v2/metrics/cluster"), "/metrics")
    assert wire.call("GET", "/minio/other").error == (404, "NoSuchBucket")
    for path in ("/minio/admin/v3/set-config-kv", "/v20180820/tags/key"):
        wire.ok("PUT", "/" + path.split("/")[1])
        wire.ok("PUT", path, b"object")
        assert wire.read(path) == b"object"
    path = "/minio/admin/v3/set-config-kv"
    assert_names(wire.call("PUT", path, b"setting", headers=ADMIN_CLIENT), "talus admin")
    assert wire.read(path) == b"object"


@pytest.mark.parametrize(
    "method, header, name",
    [
        ("PUT", SNOWBALL, "tar"),
        ("PUT", "x-minio-source-replication-request", "replication"),
        ("GET", "x-minio-extract", "zip"),
        ("DELETE", "x-minio-force-delete", "force"),
        ("PUT", "x-amz-object-if-match", "annotations"),
    ],
)
def test_a_header_that_asks_for_more_is_named(wire, old, method, header, name):
    reply = wire.call(method, old, b"", headers={header: "true"})
    assert_names(reply, name)
    assert_names(reply, header)


def test_a_tar_is_stored_only_if_it_is_not_to_be_extracted(wire, bucket, path):
    assert_names(wire.call("POST", path, query={"uploads": ""}, headers={SNOWBALL: "true"}), "tar")
    fields = sign_form(wire, bucket, {"key": "key", SNOWBALL: "true"})
    assert_names(post(wire, bucket, form_body(fields)), "tar")
    assert wire.call("HEAD", path).status == 404
    wire.ok("PUT", path, b"tar", headers={SNOWBALL: "false"})
    assert wire.read(path) == b"tar"


def test_a_read_that_only_minio_has_is_not_answered_as_another(wire, bucket, old):
    assert_names(wire.call("GET", f"/{bucket}", query={"events": "s3:ObjectCreated:*"}), "events")
    assert_names(wire.call("GET", f"/{bucket}", query={"replication-metrics": 2}), "replication")
    assert_names(wire.call("GET", old, query={"lambdaArn": "arn:minio:redact"}), "lambdas")


def test_an_access_point_is_named(wire, path):
    source = {"x-amz-copy-source": "arn:aws:s3:us-east-1:123456789012:accesspoint/a/object/key"}
    assert_names(wire.call("PUT", path, headers=source), "access points")


def test_an_owner_cannot_ask_to_be_locked_out(wire, bucket):
    header = "x-amz-confirm-remove-self-bucket-access"
    assert_names(wire.call("PUT", f"/{bucket}", b"{}", {"policy": ""}, {header: "true"}), header)


HEALTH_PATHS = [f"/minio/health/{name}" for name in ["live", "ready", "cluster", "cluster/read"]]


def test_minios_health_checks_are_answered_and_a_signature_still_reaches_the_object(new_node):
    wire = new_node().start().wire
    wire.ok("PUT", "/minio")
    for path in HEALTH_PATHS:
        wire.ok("PUT", path, b"object")
        assert [wire.send(method, path).status for method in ["GET", "HEAD"]] == [200, 200]
        assert wire.read(path) == wire.send("GET", wire.presign("GET", path)).body == b"object"
    assert wire.send("GET", "/minio/health/cluster?maintenance=true").status == 412


def test_minios_health_checks_follow_the_quorum(cluster):
    first, second, third = cluster.grow(3)

    def statuses():
        paths = [*HEALTH_PATHS, "/minio/health/cluster?maintenance=true"]
        return [first.wire.send("GET", path).status for path in paths]

    wait_until(lambda: statuses() == [200] * 5, "a node can be spared")
    cluster.kill(third)
    wait_until(lambda: statuses() == [200] * 4 + [412], "no node can be spared")
    cluster.kill(second)
    wait_until(lambda: statuses() == [200, 503, 503, 503, 412], "the quorum is lost")
