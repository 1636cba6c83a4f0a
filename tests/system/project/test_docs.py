"""The reference pages must name exactly what the server has."""

import re
from urllib.parse import parse_qsl

import boto3
from node import ROOT, talus

# They are the same requests as their successors.
OLDER = {"GetBucketLifecycle", "PutBucketLifecycle"}
OLDER |= {"GetBucketNotification", "PutBucketNotification"}


def page(name):
    return (ROOT / "docs" / name).read_text()


def table_rows(name, first_cell):
    return set(re.findall(rf"^\| `({first_cell})[` ]", page(name), re.MULTILINE))


def served_operations(node):
    counted = set(re.findall(r'_count\{operation="(\w+)"', node.metrics_text()))
    return counted - {"Other", "Website"}


def test_every_operation_is_listed(node):
    assert table_rows("s3-compatibility.md", "[A-Z][a-z][A-Za-z0-9]+") == served_operations(node)


def test_every_refused_operation_is_listed(node, s3):
    section = page("s3-compatibility.md").split("## Operations that are refused")[1].split("##")[0]
    listed = set(re.findall(r"`(\w+)`", section))
    assert not listed & served_operations(node)
    # A later boto3 may know more.
    if tuple(map(int, boto3.__version__.split(".")[:2])) < (1, 43):
        known = set(s3.meta.service_model.operation_names)
        assert known <= listed | served_operations(node) | OLDER


def test_every_other_operation_of_s3_is_refused(node, s3, bucket, old):
    model = s3.meta.service_model
    # These two go to hosts of their own at AWS.
    elsewhere = {"ListDirectoryBuckets", "WriteGetObjectResponse"}
    for name in set(model.operation_names) - served_operations(node) - elsewhere - OLDER:
        http = model.operation_model(name).http
        template, _, query = http["requestUri"].partition("?")
        target = old if "{Key+}" in template else f"/{bucket}"
        reply = node.wire.call(http["method"], target, b"", dict(parse_qsl(query, True)))
        assert reply.error == (501, "NotImplemented"), name


def test_every_source_file_that_the_manual_names_exists():
    text = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    paths = re.findall(r"`((?:src|keys|raft|gc|s3api|tests|scripts)/[\w/]+\.\w+)`", text)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_every_metric_is_listed(node):
    families = set(re.findall(r"^# TYPE (\w+)", node.metrics_text(), re.MULTILINE))
    assert table_rows("monitoring.md", r"talus_\w+") == families


def test_every_verdict_is_explained(node):
    for verdict, reason in re.findall(r'verdict="(\w+)",reason="(\w+)"', node.metrics_text()):
        assert f"| `{verdict}` | `{reason}` |" in page("monitoring.md")


def test_every_option_is_listed():
    commands = ["serve", "admin", "health", "fsck", "export", "restore", "recover"]
    text = "".join(talus(command, "--help").stdout for command in commands)
    text += talus("admin", "help", "all").stdout
    flags = set(re.findall(r"^  (--[a-z0-9-]+)", text, re.MULTILINE))
    settings = page("channels.md").split("| Setting |")[1].split("\n\n")[0]
    listed = table_rows("configuration.md", "--[a-z0-9-]+") | set(
        re.findall("`(--[a-z-]+)", settings)
    )
    assert listed == flags


def test_the_example_config_file_works(new_node, tmp_path):
    (tmp_path / "conf").write_text(
        re.search(r"```ini\n(.*?)```", page("configuration.md"), re.S)[1]
    )
    assert new_node("--config", tmp_path / "conf").start().status()["gc"]["grace_seconds"] == 1800
