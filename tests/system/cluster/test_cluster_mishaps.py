"""Hung disks, restored and wiped folders, and nodes that have moved."""

import os
import shutil
import signal
import socket
import time
from contextlib import suppress

import pytest
from cluster import stop_together
from node import BUILD, KIB, wait_until
from tamper import flip


def copy_folder(node):
    return shutil.copytree(node.folder, node.folder.with_suffix(".backup"))


def back_up(node):
    node.stop()
    backup = copy_folder(node)
    node.start()
    return backup


def back_up_running(node):
    node.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, node.process.pid, os.WSTOPPED)
    backup = copy_folder(node)
    node.process.send_signal(signal.SIGCONT)
    return backup


def restore(node, backup):
    shutil.rmtree(node.folder)
    backup.rename(node.folder)


@pytest.mark.parametrize("leads", [False, True])
def test_writes_go_around_a_hung_disk(cluster, rng, leads):
    for _ in range(3):
        node = cluster.new_node()
        node.rule = node.folder.with_suffix(".fault")
        node.env |= {"LD_PRELOAD": str(BUILD / "faults.so"), "FAULTS_FILE": str(node.rule)}
        node.env |= {"ASAN_OPTIONS": "verify_asan_link_order=0"}
        node.start()
    hung = cluster.leader() if leads else cluster.follower()
    healthy = cluster.others(hung)[0]
    healthy.make_bucket()
    hung.rule.write_text("hang 0 /")
    objects = healthy.fill(rng, 1, 20 * KIB)
    healthy.await_log(f"the disk of node {hung.id} .* is stalled")
    sent_bytes = healthy.metric("talus_peer_sent_bytes_total")
    healthy.put("/data/later", rng.randbytes(20 * KIB))
    assert healthy.metric("talus_peer_sent_bytes_total") - sent_bytes == 20 * KIB
    hung.rule.unlink()
    cluster.await_copies(6)
    hung.assert_serves(objects)
    hung.await_metric("talus_disk_stalled", 0)


def await_seen(node, other):
    applied = node.roster()[node.id]["applied_index"]
    wait_until(lambda: other.roster()[node.id]["applied_index"] >= applied, "it is seen")


def assert_is_refused_as_old(node):
    assert node.launch().wait() == 1
    assert "the data folder is an old copy" in "".join(node.lines[node.old_line_count :])


@pytest.mark.parametrize("is_hot", [False, True])
def test_an_old_copy_of_a_member_is_refused_until_it_is_emptied(cluster, rng, is_hot):
    first, second, restored = cluster.grow(3)
    first.make_bucket()
    backup = back_up_running(restored) if is_hot else back_up(restored)
    objects = restored.fill(rng, 5, 20 * KIB)
    await_seen(restored, first)
    restored.kill()
    stop_together([first, second])
    cluster.start_together([first, second])
    restore(restored, backup)
    if is_hot:
        # A snapshot of the disk leaves no sign of being a copy.
        (restored.folder / "starts").unlink()
    for _ in range(2):
        assert_is_refused_as_old(restored)
    shutil.rmtree(restored.folder)
    restored.start().assert_serves(objects)


def test_an_old_copy_forms_no_majority_with_a_member_that_lags(cluster, rng):
    keeper, restored, behind = cluster.grow(3)
    behind.stop()
    backup = back_up(restored)
    objects = keeper.fill(rng, 3, 20 * KIB)
    restored.kill()
    keeper.stop()
    restore(restored, backup)
    behind.launch().await_listening()
    restored.launch().await_log(f"is a copy, and the node at {keeper.peer_address} must say")
    assert behind.wire.call("GET", next(iter(objects))).status == 503
    keeper.start()
    assert restored.wait() == 1
    behind.await_ready().assert_serves(objects)


def test_a_folder_that_was_moved_whole_starts(cluster, rng):
    first, _, moved = cluster.grow(3)
    objects = first.fill(rng, 3, 20 * KIB)
    moved.stop()
    restore(moved, copy_folder(moved))
    moved.start().assert_serves(objects)
    first.stop()
    moved.restart()


def test_a_cluster_whose_folders_all_move_to_new_addresses_starts(cluster, rng):
    nodes = cluster.grow(3)
    objects = nodes[0].fill(rng, 3, 20 * KIB)
    stop_together(nodes)
    addresses = [cluster.new_address() for _ in nodes]
    for node, address in zip(nodes, addresses):
        restore(node, copy_folder(node))
        node.flags += ["--peer-listen", address, "--join", ",".join(addresses)]
    cluster.start_together(nodes)
    nodes[1].assert_serves(objects)


def test_a_copy_from_before_the_others_joined_waits_for_its_hosts(cluster):
    first = cluster.add()
    backup = back_up(first)
    others = cluster.grow(2)
    first.make_bucket()
    stop_together(cluster.nodes)
    restore(first, backup)
    first.flags += ["--join", ",".join(other.peer_address for other in others)]
    first.launch().await_log("is a copy, and the node at")
    cluster.start_together(others)
    assert (first.wait(), "is an old copy" in first.log) == (1, True)


def test_a_rebuild_does_not_let_an_old_copy_in(cluster, rng):
    first, _, restored = cluster.grow(3)
    first.make_bucket()
    backup = back_up_running(restored)
    restored.fill(rng, 5, 20 * KIB)
    await_seen(restored, first)
    restored.stop()
    restore(restored, backup)
    flip(next((restored.folder / "meta").glob("MANIFEST-*")), 20)
    restored.launch().await_log("(?s)metadata is damaged.*is an old copy")
    assert restored.await_listening().readiness() == 503


def test_a_full_member_keeps_no_joiner_from_being_ready(cluster, rng):
    first, _, full = cluster.grow(3)
    full.restart("--disk-reserve", "900000GiB")
    objects = first.fill(rng, 20, 4 * KIB)
    cluster.add().assert_serves(objects)


def test_a_node_stops_rather_than_forget_what_a_restored_majority_lacks(cluster, rng):
    keeper, restored, behind = cluster.grow(3)
    backup = back_up(restored)
    behind.stop()
    objects = keeper.fill(rng, 3, 20 * KIB)
    restored.kill()
    keeper.stop()
    restore(restored, backup)
    # Neither knows better: the operator has waived the wait, and the other has lost its marks.
    (restored.folder / "starts").unlink()
    (behind.folder / "members").unlink()
    cluster.start_together([restored, behind])
    assert keeper.launch().wait() == 1
    assert "another node was restored from a backup" in keeper.log
    keeper.flags.append("--read-only")
    keeper.start().assert_serves(objects)


def test_a_rolling_restart_onto_empty_volumes_loses_nothing(cluster, rng):
    nodes = cluster.grow(3, "--repair-rate", "1MiB")
    objects = nodes[0].fill(rng, 80, 64 * KIB)
    for node in nodes:
        node.stop()
        shutil.rmtree(node.folder)
        node.flags += ["--join", ",".join(other.peer_address for other in nodes)]
        node.start()
        assert node.chunks() >= len(objects)
    nodes[0].assert_serves(objects)


def test_a_backup_from_before_the_others_joined_does_not_split_the_cluster(cluster, rng):
    first = cluster.add()
    backup = back_up(first)
    second, _ = cluster.grow(2)
    objects = second.fill(rng, 3, 20 * KIB)
    first.kill()
    restore(first, backup)
    assert first.launch().wait() == 1
    assert "the data folder is from a backup" in first.log
    second.assert_serves(objects)


def test_a_wiped_first_node_does_not_found_a_new_cluster(cluster, rng):
    first, second, third = cluster.grow(3)
    objects = first.fill(rng, 3, 20 * KIB)
    cluster.kill(first)
    shutil.rmtree(first.folder)
    assert first.launch().wait() == 1
    assert "a cluster expects a member at this address: add --join" in first.log
    first.flags += ["--join", second.peer_address]
    first.start().assert_serves(objects)


def test_nodes_that_have_all_moved_find_each_other_by_join(cluster, rng):
    nodes = cluster.grow(2)
    objects = nodes[0].fill(rng, 3, 20 * KIB)
    for node in nodes:
        node.kill()
        node.peer_address = cluster.new_address()
    for node in nodes:
        node.flags += ["--peer-listen", node.peer_address, "--join", nodes[0].peer_address]
    cluster.start_together(nodes)
    nodes[1].assert_serves(objects)
    addresses = {row["address"] for row in nodes[0].roster().values()}
    assert addresses == {node.peer_address for node in nodes}


def test_other_root_keys_are_warned_of(cluster):
    first = cluster.add()
    second = cluster.new_node()
    second.env |= {"TALUS_ROOT_SECRET_KEY": "another secret"}
    second.start()
    first.await_log(f"node {second.id} .* has other root keys")


def test_a_handshake_that_trickles_is_cut(cluster):
    host, port = cluster.add().peer_address.split(":")
    with socket.create_connection((host, int(port))) as stranger:
        # The header of a long TLS record, whose body then comes byte by byte.
        stranger.sendall(bytes.fromhex("1603014000"))

        def is_cut():
            with suppress(ConnectionError):
                time.sleep(0.2)
                stranger.sendall(b"\0")
                return False
            return True

        wait_until(is_cut, "the connection is cut")
