"""What a node logs, and what commands show on a terminal."""

import json
import os
import pty
import subprocess

import pytest
from node import BUILD, ROOT_KEYS, SECRET_KEY, clean_environment, refusal, talus, wait_until
from sealing import MASTER_KEY, MINE, WITH_MASTER_KEY

USER_SECRET = "a-secret-of-the-user"


def test_json_lines_have_request_ids_and_no_secrets(new_node):
    flags = ["--log-format", "json", "--log-requests", "--behind-tls-proxy"]
    node = new_node(*flags, env=WITH_MASTER_KEY).start()
    node.wire.ok("PUT", "/data")
    put = node.wire.ok("PUT", '/data/a"\nb', b"x", headers=MINE.write)
    link = node.wire.presign("GET", "/data/none")
    node.wire.send("GET", link)
    node.admin("user", "create", "ann", "--secret-key", USER_SECRET).check_returncode()
    refused = node.admin_wire.but(secret_key="wrong").call("POST", "/admin/gc/run")
    node.stop()

    events = [json.loads(line) for line in node.lines]
    assert all({"time", "level", "message"} <= event.keys() for event in events)
    by_id = {event.get("request_id"): event["message"] for event in events}
    assert (
        "PutObject /data/a%22%0Ab by root from 127.0.0.1: status 200"
        in by_id[put.headers["x-amz-request-id"]]
    )
    assert (
        "/admin/gc/run from 127.0.0.1 is refused" in by_id[json.loads(refused.body)["request_id"]]
    )
    assert "admin: create the user 'ann': done" in by_id.values()
    signature = link.rsplit("=", 1)[1]
    for secret in [SECRET_KEY, USER_SECRET, MASTER_KEY.hex(), signature, *MINE.write.values()]:
        assert secret not in node.log


def test_requests_are_not_logged_unasked(node, wire, old):
    node.admin("gc", "run")
    wait_until(lambda: "admin: run collection" in node.log, "a later line is logged")
    assert old not in node.log


def test_a_failed_start_is_a_json_line_too(used):
    used.start()
    event = json.loads(refusal(used.folder, "--log-format", "json"))
    assert (event["level"], "another process" in event["message"]) == ("fatal", True)


@pytest.mark.parametrize(
    "words, hint",
    [
        (["fcsk"], "unknown command 'fcsk'; the nearest is 'fsck'"),
        (["serve", "--grace", "1h"], "unknown option --grace; the nearest is --gc-grace"),
        (["fsck", "--repiar"], "unknown option --repiar; the nearest is --repair"),
        (["admin", "buckt", "list"], "no such command 'buckt list'; the nearest is 'bucket list'"),
        (["admin", "status", "--jsno=1"], "unknown option --jsno; the nearest is --json"),
        (["admin", "backup"], "--to DIR is required"),
        (["restore", "--data", "x"], "--from DIR is required"),
    ],
)
def test_a_mistyped_word_is_named_with_the_nearest(words, hint):
    result = talus(*words)
    assert (result.returncode, hint in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["admin", "fsck", "export", "restore", "recover"])
def test_every_command_has_help_and_reports_errors_as_json(command):
    result = talus(command, "--help")
    assert (result.returncode, "--json" in result.stdout) == (0, True)
    result = talus(command, "--json", "--nonsense")
    assert (result.returncode, json.loads(result.stdout)["code"]) == (2, "InvalidArgument")


def on_a_terminal(*words, env=None):
    """Returns the report, and what standard error has shown."""
    ours, theirs = pty.openpty()
    environment = clean_environment() | (env or {})
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        command = [BUILD / "talus", *words, "--json"]
        report = subprocess.check_output(command, stderr=terminal, env=environment, timeout=120)
        os.write(theirs, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += screen.read(4096)
    return json.loads(report), shown.removesuffix(b"END").decode()


def test_long_commands_show_progress_and_wipe_it(used, tmp_path):
    admin = ROOT_KEYS | {"TALUS_ADMIN_URL": used.start().admin_address}
    runs = [
        on_a_terminal("admin", "scrub", "run", env=admin),
        on_a_terminal("admin", "backup", "--to", tmp_path / "backups", env=admin),
        on_a_terminal("restore", "--from", tmp_path / "backups", "--data", tmp_path / "new"),
        on_a_terminal("fsck", "--data", tmp_path / "new"),
        on_a_terminal("export", "--data", tmp_path / "new", "--to", tmp_path / "out"),
    ]
    for report, shown in runs:
        assert report and shown.startswith("\r\x1b[K0:00 ") and shown.endswith("\r\x1b[K")
