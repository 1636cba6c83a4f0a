"""From each release to this version, and back while the format is held.

Every change of a format adds its data to these tests.
"""

import json
import shutil

import pytest
import sample
import stacking
import tenants
from access import statement
from channels import Receiver
from cluster import CLUSTER_KEYS, PatientWire
from load import steady_load
from node import ANY_PORTS, BUILD, MIB, talus, wait_until
from releases import FORMATS, Release
from sealing import WITH_MASTER_KEY
from trees import read_tree
from websites import INDEX_XML
from wire import checksum

pytestmark = pytest.mark.long

NEWEST_FORMAT = 2
EAGER_GC = ["--gc-grace", "0", "--orphan-grace", "0"]


@pytest.fixture(params=FORMATS, ids=lambda number: f"format-{number}")
def release(request):
    return Release(request.param)


@pytest.fixture
def receiver():
    with Receiver() as server:
        server.answer = lambda body: 503
        yield server


@pytest.fixture
def lone(new_node):
    """It is not started."""
    return new_node(*sample.FLAGS, *EAGER_GC, env=WITH_MASTER_KEY)


def install_present(node, *flags):
    node.program = [BUILD / "talus", "serve", *flags]
    return node


def fill(node, receiver):
    sample.fill(node)
    tenants.fill(node, receiver)


def check(node, receiver):
    assert node.admin("gc", "run").returncode == 0
    sample.check(node)
    tenants.check(node, receiver)


def assert_passes_fsck(node):
    result = talus("fsck", "--data", node.folder)
    assert result.returncode == 0, result.stdout + result.stderr


def format_of(node):
    return node.status()["format"]


def test_a_data_folder_opens_whole(release, lone, receiver):
    fill(release.install(lone).start(), receiver)
    lone.kill()
    assert_passes_fsck(lone)
    assert format_of(install_present(lone).start()) == NEWEST_FORMAT
    check(lone, receiver)
    lone.stop()
    assert_passes_fsck(lone)


def test_what_a_release_stored_is_repacked(release, lone, receiver, rng):
    fill(release.install(lone).start(), receiver)
    lone.wire.ok("PUT", "/dumps")
    versioning = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
    lone.wire.ok("PUT", "/dumps", versioning.encode(), query={"versioning": ""})
    versions = {
        lone.wire.ok("PUT", "/dumps/shop.sql", data).headers["x-amz-version-id"]: data
        for data in stacking.dumps(rng, 6)
    }
    lone.stop()
    before = stacking.chunk_bytes(lone)
    stacking.repack(install_present(lone).start())
    assert stacking.chunk_bytes(lone) < before - 3 * MIB
    check(lone, receiver)
    for version, data in versions.items():
        assert lone.wire.ok("GET", "/dumps/shop.sql", query={"versionId": version}).body == data
    lone.stop()
    assert_passes_fsck(lone)


def test_a_backup_opens_whole(release, lone, receiver, tmp_path):
    fill(release.install(lone).start(), receiver)
    release.back_up(lone, tmp_path / "backups")
    lone.stop()
    shutil.rmtree(lone.folder)
    result = talus("restore", "--from", tmp_path / "backups", "--data", lone.folder)
    assert result.returncode == 0, result.stderr
    assert format_of(install_present(lone).start()) == NEWEST_FORMAT
    assert lone.admin("resume").returncode == 0
    check(lone, receiver)


def test_a_release_refuses_an_upgraded_folder_and_changes_nothing(release, used):
    before = read_tree(used.folder)
    for command in [["serve", *ANY_PORTS], ["fsck", "--repair"], ["recover", "lead"]]:
        result = release.run(*command, "--data", used.folder)
        assert result.returncode != 0
        assert f"newer format {NEWEST_FORMAT}" in result.stderr
    assert read_tree(used.folder) == before


def test_a_held_node_can_be_rolled_back(release, lone, receiver):
    tenants.fill_users(release.install(lone).start())
    lone.stop()
    assert format_of(install_present(lone, "--hold-format").start()) == release.format
    sample.fill_objects(lone.wire)
    lone.kill()
    assert release.run("fsck", "--data", lone.folder).returncode == 0
    release.install(lone).start()
    sample.check_objects(lone.wire)
    tenants.check_users(lone)


def start_released_cluster(release, cluster):
    cluster.flags = [*sample.FLAGS, *EAGER_GC]
    for _ in range(3):
        node = release.install(cluster.new_node())
        node.env |= WITH_MASTER_KEY
        node.start()
    return list(cluster.nodes)


def patiently(node):
    """The harness's requests are then tried again after a 503, as an SDK's are."""
    node.wire = node.patient
    node.admin_wire = PatientWire(**vars(node.admin_wire))
    return node


def test_three_nodes_upgrade_one_at_a_time_under_load(release, cluster, receiver, rng):
    nodes = start_released_cluster(release, cluster)
    fill(patiently(nodes[0]), receiver)
    with steady_load(nodes, rng) as await_progress:
        for node in nodes:
            node.stop()
            install_present(node).start()
            await_progress()
            assert node is nodes[-1] or format_of(node) == release.format
        for node in nodes:
            wait_until(lambda: format_of(node) == NEWEST_FORMAT, "the format has risen")
        await_progress()
    for node in nodes:
        sample.check_objects(node.patient)
    check(patiently(nodes[1]), receiver)
    for node in nodes:
        node.stop()
        assert_passes_fsck(node)


def test_one_member_holds_the_format_and_all_roll_back_under_load(release, cluster, receiver, rng):
    nodes = start_released_cluster(release, cluster)
    fill(patiently(nodes[0]), receiver)
    with steady_load(nodes, rng) as await_progress:
        for node in nodes:
            node.stop()
            install_present(node, *["--hold-format"] * (node is nodes[0])).start()
            await_progress()
        holders = [id for id, row in nodes[2].roster().items() if row["holds_format"]]
        assert (holders, format_of(nodes[2])) == ([nodes[0].id], release.format)
        for node in reversed(nodes):
            node.stop()
            release.install(node).start()
            await_progress()
    check(patiently(nodes[1]), receiver)


def test_what_needs_the_next_format_is_refused_with_the_nodes_that_hold_it_back(release, cluster):
    nodes = start_released_cluster(release, cluster)
    nodes[0].stop()
    wire = install_present(nodes[0]).start().patient
    wire.ok("PUT", "/data")
    condition = {"NumericLessThan": {"s3:TlsVersion": 1.2}}
    policy = json.dumps({"Statement": statement("Deny", "s3:*", "data/*", condition)})
    writes = [
        ("/data/key", b"x", None, {"x-amz-storage-class": "STANDARD_IA"}),
        ("/data/key", b"x", None, {"x-amz-website-redirect-location": "/new"}),
        ("/data/key", b"x", None, {"x-amz-checksum-sha512": checksum("sha512", b"x")}),
        ("/data", policy.encode(), {"policy": ""}),
        ("/data", INDEX_XML, {"website": ""}),
    ]
    for write in writes:
        reply = wire.call("PUT", *write)
        assert reply.error == (409, "FormatHeldBack")
        assert all(node.id in reply.text("Message") for node in nodes[1:])
    for node in nodes[1:]:
        node.stop()
        install_present(node).start()
    wait_until(lambda: format_of(nodes[0]) == NEWEST_FORMAT, "the format has risen")
    for write in writes:
        wire.ok("PUT", *write)


def test_a_release_cannot_join_an_upgraded_cluster(release, cluster):
    first = cluster.add()
    late = cluster.new_node()
    result = release.run("serve", "--data", late.folder, *late.flags, env=CLUSTER_KEYS)
    assert (result.returncode, "incompatible version" in result.stderr) == (1, True)
    first.await_log("upgrade that node")
    assert list(first.roster()) == [first.id]


def test_a_member_that_is_down_holds_the_format_back(cluster):
    holder = install_present(cluster.new_node(), "--hold-format").start()
    others = cluster.grow(2)
    cluster.kill(others[0])
    holder.stop()
    install_present(holder).start()
    holder.make_bucket()
    assert format_of(holder) == format_of(others[1]) == 1
    others[0].start()
    for node in cluster.nodes:
        wait_until(lambda: format_of(node) == NEWEST_FORMAT, "the format has risen")
        assert f"format={NEWEST_FORMAT}\n" in (node.folder / "identity").read_text()
