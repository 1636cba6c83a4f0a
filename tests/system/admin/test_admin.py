import json
import subprocess

import pytest
from node import FAST_GC, MIB, ROOT_KEYS, talus, wait_until
from wire import checksum

USER_VERBS = ["create", "rotate", "drop-old-key", "disable", "enable", "delete"]


def test_health_needs_no_keys(node):
    for target in ["/health/live", "/health/ready"]:
        assert node.admin_wire.send("GET", target).status == 200


@pytest.mark.parametrize(
    "method, target",
    [
        ("GET", "/admin/status"),
        ("POST", "/admin/gc/run"),
        ("DELETE", "/admin/buckets/{}"),
        ("GET", "/admin/buckets"),
        *(("GET", f"/admin/{name}") for name in ["users", "gc", "scrub", "timeline", "endpoint"]),
        ("POST", "/admin/scrub/run"),
        ("GET", "/admin/backup/state"),
        *(("POST", f"/admin/backup/{verb}") for verb in ["hold", "release", "chunks"]),
        *(("POST", f"/admin/buckets/{verb}") for verb in ["create", "allow", "disallow"]),
        *(("POST", f"/admin/users/{verb}") for verb in USER_VERBS),
        ("GET", "/anything/else"),
    ],
)
def test_commands_need_the_root_keys(node, bucket, old, method, target):
    target = target.format(bucket)
    admin = node.admin_wire
    force = {"force": "true"}
    assert admin.send(method, f"{target}?force=true").status == 403
    assert admin.but(secret_key="another secret").call(method, target, query=force).status == 403
    assert admin.but(service="s3").call(method, target, query=force).status == 400


def test_a_bucket_with_objects_needs_force(node, wire, bucket, path):
    wire.ok("PUT", path, b"x")
    env = ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{node.admin_address}/", "TALUS_FORCE": "true"}
    refused = talus("admin", "bucket", "delete", bucket, env=env)
    assert (refused.returncode, "--force" in refused.stderr) == (1, True)
    assert wire.read(path) == b"x"

    done = node.admin("bucket", "delete", f"s3://{bucket}/", "--force", "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"deleted": bucket})
    assert wire.call("GET", path).error == (404, "NoSuchBucket")
    wait_until(lambda: f"delete the bucket '{bucket}' by force: done" in node.log, "it is logged")


def test_force_says_why_it_spares_a_locked_bucket(node, wire, bucket):
    name = f"{bucket}-locked"
    wire.ok("PUT", f"/{name}", headers={"x-amz-bucket-object-lock-enabled": "true"})
    hold = {"x-amz-object-lock-legal-hold": "ON", "x-amz-checksum-crc32": checksum("crc32", b"x")}
    wire.ok("PUT", f"/{name}/key", b"x", headers=hold)
    result = node.admin("bucket", "delete", name, "--force")
    assert result.returncode == 1
    assert result.stderr == "talus: The bucket has objects under a legal hold.\n"
    assert wire.read(f"/{name}/key") == b"x"


@pytest.mark.parametrize("flag", ["--force=false", "--force=", "--force=true"])
def test_force_takes_no_value(node, bucket, old, flag):
    result = node.admin("bucket", "delete", bucket, flag)
    assert (result.returncode, result.stderr) == (2, "talus: --force takes no value\n")


def test_variables_for_one_node_do_not_redirect_a_command_for_another(
    node, bucket, old, used, tmp_path
):
    (tmp_path / "conf").write_text(f"admin-listen = {used.start().admin_address}")
    delete = ["bucket", "delete", bucket, "--force"]
    assert "may name different nodes" in node.admin(*delete, "--config", tmp_path / "conf").stderr
    assert "not the one of that data folder" in node.admin(*delete, "--data", used.folder).stderr
    assert "identity" in node.admin(*delete, "--data", tmp_path / "mistyped").stderr
    assert used.admin("bucket", "delete", "data", "--force", "--data", used.folder).returncode == 0


def test_a_path_in_a_bucket_is_not_taken_for_the_bucket(node, bucket, old):
    for name in [f"{bucket}/key", f"s3://{bucket}/key", f"{bucket}?", f"x/../{bucket}"]:
        result = node.admin("bucket", "delete", name, "--force", "--json")
        assert (result.returncode, json.loads(result.stdout)["code"]) == (1, "NoSuchBucket")


def test_a_name_cannot_forge_a_log_line(node):
    node.admin("bucket", "delete", "x\n2026-01-01 fatal forged")
    wait_until(lambda: "x\\n2026-01-01 fatal forged" in node.log, "the name is logged, escaped")


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["gc"],
        ["bucket", "delete"],
        ["status", "x"],
        ["status", "--force"],
        ["bucket", "allow", "data", "ann"],
        ["user", "delete", "ann", "--force"],
        ["user", "create", "ann", "--keep-old"],
        ["user", "create", "not-utf-8-\udcff"],
        ["user", "list", "--email", "ann@example.com"],
    ],
)
def test_a_malformed_command_is_a_usage_error(node, words):
    result = node.admin(*words)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("talus: ")


def test_the_s3_listener_is_told_from_the_admin_listener(node):
    result = talus("admin", "status", "--admin-url", node.url, env=ROOT_KEYS)
    assert (result.returncode, "not a Talus admin listener" in result.stderr) == (1, True)


def test_status_and_metrics_tell_the_story_of_an_object(new_node, rng):
    node = new_node(*FAST_GC).start()
    data = rng.randbytes(MIB)
    node.wire.ok("PUT", "/data")
    for key in ["a", 'b"\n']:
        node.wire.ok("PUT", f"/data/{key}", data)
    assert node.wire.call("GET", "/data/none").status == 404

    status = json.loads(node.admin("status", "--json").stdout)
    assert (status["buckets"], status["objects"], status["logical_bytes"]) == (1, 2, 2 * MIB)
    assert MIB < status["stored_bytes"] < 1.01 * MIB
    page = " ".join(node.admin("status").stdout.split())
    assert "In the store 2.0 MiB 2 objects in 1 bucket" in page
    assert "queue depth" in node.admin("gc", "status").stdout
    metrics = node.metrics()
    assert metrics["talus_logical_bytes"] == 2 * MIB
    assert metrics["talus_stored_bytes"] == status["stored_bytes"]
    assert metrics["talus_deduplicated_bytes_total"] == MIB

    node.admin("bucket", "delete", "data", "--force")
    wait_until(node.is_drained, "the chunks are reclaimed")
    assert node.admin("gc", "run").returncode == 0
    metrics = node.metrics()
    reclaims = 'talus_gc_sweep_outcomes_total{verdict="reclaim",reason="unreferenced"}'
    assert metrics[reclaims] == metrics["talus_gc_reclaimed_chunks_total"] == status["chunks"]
    assert metrics["talus_gc_reclaimed_bytes_total"] == status["stored_bytes"]
    assert metrics["talus_gc_returned_bytes_total"] >= status["stored_bytes"]
    assert metrics["talus_gc_queue_depth"] == metrics["talus_gc_lost_races_total"] == 0
    for name in ["release", "sweep", "orphan"]:
        assert metrics[f'talus_gc_last_success_timestamp_seconds{{pass="{name}"}}'] > 0
    assert metrics['talus_s3_requests_total{operation="PutObject",status="200"}'] == 2
    assert metrics['talus_s3_requests_total{operation="GetObject",status="404"}'] == 1
    assert metrics['talus_s3_request_duration_seconds_count{operation="PutObject"}'] == 2

    subprocess.run(["promtool", "check", "metrics"], input=node.metrics_text().encode(), check=True)
