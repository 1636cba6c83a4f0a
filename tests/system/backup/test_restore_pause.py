"""A restored store deletes and sends nothing by itself until the operator resumes it."""

import time

import pytest
from backups import back_up, report_of, restore
from channels import CHANNEL_FLAGS, TOKEN, Channel, Receiver, create_channel
from iam import ROOT_ACCOUNT, Keys, trusts
from kv import KV_FLAGS, SET, create_database, mutation, open_database, pack
from node import talus, wait_until

FLAGS = [*CHANNEL_FLAGS, *KV_FLAGS]
EAGER = ["--lifecycle-interval", "100ms"]
RULES = b"""<LifecycleConfiguration><Rule><Filter/><Status>Enabled</Status>
<Expiration><Date>2020-01-01T00:00:00Z</Date></Expiration></Rule></LifecycleConfiguration>"""


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def source(new_node, backups, receiver):
    """A stopped node, whose backup has an object and a message that are due."""
    node = new_node(*FLAGS).start()
    name = "talus_lifecycle_last_success_timestamp_seconds"
    wait_until(lambda: node.metrics()[name], "the hourly pass is over")
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", b"wanted")
    node.wire.ok("PUT", "/data", RULES, {"lifecycle": ""})
    receiver.answer = lambda body: 503
    node.admin("channel", "create", "hooked", "--token", TOKEN).check_returncode()
    node.admin("channel", "attach", "hooked", receiver.url).check_returncode()
    Channel(node, "hooked").write("undelivered")
    assert "paused" not in node.status() and node.metrics()["talus_paused"] == 0
    back_up(node, backups)
    node.stop()
    receiver.answer = lambda body: 204
    return node


def let_the_jobs_run(node):
    """Each deleted channel is cleared in another round of the slowest job."""
    for _ in range(3):
        channel = create_channel(node)
        channel.write("passing")
        getattr(node, "command", node.admin)("channel", "delete", channel.name, "--force")
        wait_until(lambda: node.metrics()["talus_channels_to_clear"] == 0, "it is cleared")


def assert_waits(node, receiver):
    let_the_jobs_run(node)
    assert getattr(node, "patient", node.wire).read("/data/key") == b"wanted"
    assert receiver.taken == []
    assert node.status()["paused"]["resume_with"] == "talus admin resume"
    assert node.metrics()["talus_paused"] == 1


def await_resumed(node, receiver):
    wait_until(lambda: node.wire.call("GET", "/data/key").status == 404, "the object expires")
    wait_until(lambda: receiver.taken == ["undelivered"], "the message is posted")
    assert "paused" not in node.status() and node.metrics()["talus_paused"] == 0


def test_lifecycle_and_webhooks_wait_across_restarts(source, new_node, backups, receiver):
    target = new_node(*FLAGS)
    assert restore(backups, target)["paused"]["resume_with"] == "talus admin resume"
    assert_waits(target.start(), receiver)
    target.await_log("restored from a backup: .* wait for 'talus admin resume'")
    assert "talus admin resume" in target.admin("status").stdout
    assert "is paused" in target.status()["verdict"]["text"]
    refused = target.admin("lifecycle", "run")
    assert refused.returncode == 1 and "talus admin resume" in refused.stderr
    target.kill()
    assert talus("fsck", "--data", target.folder).returncode == 0
    assert_waits(target.start(), receiver)
    assert target.metrics()["talus_lifecycle_failures_total"] == 0

    assert report_of(target.admin("resume", "--json")) == {"was_paused": True}
    await_resumed(target, receiver)
    target.restart()
    assert report_of(target.admin("resume", "--json")) == {"was_paused": False}


@pytest.mark.parametrize("flags", [[], ["--hold-format"]])
def test_nodes_that_join_later_wait_too(cluster, backups, receiver, flags):
    cluster.flags += [*FLAGS, *EAGER, *flags]
    back_up(cluster.add(), backups)
    cluster.nodes[0].stop()
    first = cluster.new_node(join=[])
    restore(backups, first)
    first.start().make_bucket()
    first.put("/data/key", b"wanted")
    first.patient.ok("PUT", "/data", RULES, {"lifecycle": ""})
    first.command("channel", "create", "hooked", "--token", TOKEN)
    first.command("channel", "attach", "hooked", receiver.url)
    Channel(first, "hooked").write("undelivered")
    cluster.grow(2)
    first.stop()
    assert_waits(cluster.leader(), receiver)
    follower = cluster.follower()
    follower.admin_json("resume")
    wait_until(lambda: follower.call("GET", "/data/key").status == 404, "the object expires")
    wait_until(lambda: "undelivered" in receiver.taken, "the message is posted")


def test_channel_limits_and_databases_wait(source, new_node, backups):
    target = new_node(*FLAGS)
    restore(backups, target)
    small = create_channel(target.start(), "--max-size", "1KiB")
    small.write(*["m" * 2000] * 3)
    name = create_database(target).name
    due_ms = int(time.time() * 1000) + 200
    database = open_database(target, name)
    database.write(mutation(SET, b"key", b"value", 1), enqueues=[pack(b"later", due_ms)])
    messages = f'talus_channel_messages{{channel="{name}"}}'
    before = target.metrics()[messages]
    let_the_jobs_run(target)
    assert small.count() == 3 and database.get(b"key") and target.metrics()[messages] == before
    target.admin("resume").check_returncode()
    wait_until(lambda: small.count() < 3, "the limit holds")
    wait_until(lambda: not database.get(b"key"), "the key expires")
    wait_until(lambda: target.metrics()[messages] == 1, "the message arrives")


def test_a_restore_lists_who_gets_in_and_no_secret(new_node, backups, receiver):
    node = new_node().start()
    for words in [
        "user create ann --access-key ann-first-key --secret-key hidden-one",
        "user rotate ann --keep-old --access-key ann-second-key --secret-key hidden-two",
        "user create bob --access-key bob-only-key --secret-key hidden-three",
        "user disable bob",
        "channel create news --token hidden-channel-token",
        f"channel attach news {receiver.url}?key=hidden --secret hidden-four",
        "channel create open --public",
        "kv create app --token hidden-database-token",
    ]:
        node.admin(*words.split()).check_returncode()
    node.admin("key", "add", "ann", "--access-key", "ann-added-key").check_returncode()
    Keys(node).new_role(trusts(ROOT_ACCOUNT), RoleName="deploy")
    Keys(node).iam.create_open_id_connect_provider(Url="https://127.0.0.1/ci", ClientIDList=["a"])
    back_up(node, backups)
    report = restore(backups, new_node())
    assert (report["roles"], report["providers"]) == (
        [{"name": "deploy"}],
        [{"name": "127.0.0.1/ci"}],
    )
    assert report["added_keys"] == [{"access_key": "ann-added-key", "user": "ann", "enabled": True}]
    assert [tuple(row.values()) for row in report["users"]] == [
        ("ann", True, "ann-second-key", "ann-first-key"),
        ("bob", False, "bob-only-key", None),
    ]
    assert [tuple(row.values()) for row in report["channels"]] == [
        ("app", "database", "token", False),
        ("news", "channel", "token", True),
        ("open", "channel", "public", False),
    ]
    result = talus("restore", "--from", backups, "--data", new_node().folder)
    assert "ann-first-key" in result.stdout and "talus admin resume" in result.stdout
    assert "hidden" not in result.stdout + result.stderr + str(report)
