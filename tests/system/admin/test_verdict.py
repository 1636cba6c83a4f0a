"""The status's verdict is held against what S3 answers, and its commands are run as pasted."""

import signal

import pytest
from channels import CHANNEL_FLAGS, Receiver, create_channel
from clocks import start_with_clock
from drives import destroy, with_drives
from node import KIB, ROOT_KEYS, run_script, talus, wait_until

FULL = ["--disk-reserve", "100TiB"]


def await_verdict(node, serving, tone, words):
    def matching():
        status = node.status()
        verdict = status["verdict"]
        is_wanted = (verdict["serving"], verdict["tone"]) == (serving, tone)
        return is_wanted and words in verdict["text"] and status

    status = wait_until(matching, f"the verdict has '{words}'")
    assert status["verdict"]["text"].startswith("The store is serving") == serving
    return status


def paste(node, command):
    env = ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{node.admin_address}"}
    result = run_script(command, node.folder.parent, env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def item_about(node, words):
    def find():
        return next((item for item in node.status()["todo"] if words in item["text"]), None)

    return wait_until(find, f"something to do has '{words}'")


def write(node, rng):
    return node.wire.call("PUT", "/data/new", rng.randbytes(100 * KIB)).status


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_leader_that_loses_its_majority_says_so_in_its_first_answer(cluster, ending):
    cluster.grow(3)
    leader = cluster.leader()
    await_verdict(leader, True, "good", "or 1 node failure.")
    others = cluster.others(leader)
    for other in others:
        other.process.send_signal(ending)
    try:
        status = leader.status()
    finally:
        for other in others:
            other.process.kill()
            other.wait()
    assert (status["verdict"]["serving"], status["verdict"]["tone"]) == (False, "bad")
    await_verdict(leader, False, "bad", "2 of its 3 nodes are down")
    for other in others:
        assert other.id in paste(leader, item_about(leader, other.id)["command"])


def test_a_node_with_room_knows_when_the_others_leave_it_too_few(cluster, rng):
    first, second, third = cluster.grow(3)
    first.make_bucket()
    second.restart(*FULL)
    assert item_about(first, "is full")["tone"] == "bad"
    await_verdict(first, True, "bad", "The store is serving")
    first.put("/data/fits", rng.randbytes(100 * KIB))
    cluster.kill(third)
    await_verdict(first, False, "bad", "too few nodes have room")
    assert write(first, rng) in (503, 507)


def test_a_full_node_and_a_read_only_one(cluster, rng):
    node = cluster.add()
    node.fill(rng, 1, 100 * KIB)
    assert await_verdict(node, True, "good", "on one drive")["todo"] == []
    node.restart(*FULL)
    assert not node.status()["verdict"]["serving"] and write(node, rng) == 507
    assert "full" in paste(node, item_about(node, "--disk-reserve")["command"])
    node.restart("--read-only")
    status = await_verdict(node, False, "warn", "--read-only")
    assert node.roster()[node.id]["stored_bytes"] == status["stored_bytes"] >= 100 * KIB


def test_a_node_that_cannot_join_is_starting(cluster):
    first = cluster.add()
    first.stop()
    second = cluster.new_node(join=[first]).launch().await_listening()
    result = second.admin("status", "--json")
    assert result.returncode == 1 and '"serving": false' in result.stdout
    assert "it is starting" in result.stderr
    second.kill()


def test_the_command_for_a_lost_drive_mends_it(cluster, rng):
    node = cluster.new_node()
    node.folder = node.folder.with_name("it's a node")
    with_drives(node, 4).start().fill(rng, 2, 100 * KIB)
    destroy(node.drives[0])
    paste(node, item_about(node, "is missing")["command"])
    wait_until(lambda: all(item["tone"] == "warn" for item in node.status()["todo"]), "it is back")
    assert node.status()["drives_not_in_order"] == []


def test_a_held_format(cluster):
    node = cluster.add("--hold-format")
    assert item_about(node, "--hold-format")["tone"] == "warn"


def test_a_quota_that_is_used_up(cluster, rng):
    node = cluster.add()
    node.fill(rng, 1, 100 * KIB)
    node.admin_json("quota", "set", "data", "--size", "100KiB")
    assert "data" in paste(node, item_about(node, "the bucket data is used up")["command"])
    node.admin_json("quota", "set", "data", "--size", "1MiB")
    assert node.status()["todo"] == []


def test_a_webhook_that_takes_nothing(new_node):
    # The client's clock stays within the 15 minutes of either time.
    node = start_with_clock(new_node(*CHANNEL_FLAGS), -500)
    hooked, plain = create_channel(node), create_channel(node)

    def complaints():
        return [item["text"] for item in node.status()["todo"] if "webhook" in item["text"]]

    with Receiver() as receiver:
        receiver.answer = lambda body: 500
        assert node.admin("channel", "attach", hooked.name, receiver.url).returncode == 0
        hooked.write("stuck")
        plain.write("unread")
        assert complaints() == []
        node.control.clock_offset_s = 410
        [complaint] = wait_until(complaints, "the webhook is named")
        assert hooked.name in complaint
        receiver.answer = lambda body: 204
        wait_until(lambda: not complaints(), "the webhook has caught up")


def test_the_page_gives_commands_that_reach_the_same_node(cluster, rng):
    node = cluster.add()
    node.fill(rng, 1, 100 * KIB)
    page = node.admin("status").stdout
    assert "Nothing needs doing." in page and " 0 B" not in page
    node.restart(*FULL)
    url = f"http://{node.admin_address}"
    page = talus("admin", "status", "--admin-url", url, env=ROOT_KEYS).stdout
    verdict, space, todo = page.split("\n\n")[:3]
    assert verdict == node.status()["verdict"]["text"]
    assert space.startswith("Space\n") and "1 object in 1 bucket" in space
    assert node.id in run_script(todo.splitlines()[-1], node.folder, ROOT_KEYS).stdout


def test_reports_have_units_once_and_name_what_is_absent(cluster):
    node = cluster.add()
    assert node.command("remote", "list").stdout == "There are none.\n"
    trail = " ".join(node.command("audit", "status").stdout.split())
    assert "max size 256.0 MiB max age no limit" in trail
    assert "grace 1h " in " ".join(node.admin("gc", "status").stdout.split())
