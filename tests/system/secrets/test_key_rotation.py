"""The master key and the cluster secret change, and nothing becomes unreadable."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import boto3
from backups import back_up, restore
from master_keys import (
    ACCESS_KEY,
    KEY_A,
    KEY_B,
    KEY_C,
    USER_SECRET,
    add_user,
    as_user,
    ask,
    await_state,
    found_in,
    use_keys,
)
from node import KIB, refusal, talus, wait_until
from releases import Release
from sealing import MASTER, complete, put_default, read
from sites import add_remote
from wire import Wire

ROUNDS_MAX = 20_000
NEW_SECRET = "the-next-secret-of-the-cluster"


def id_of(key):
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def restart(node, *keys):
    node.stop()
    return use_keys(node, *keys).start()


def put(node, key, data):
    node.wire.ok("PUT", f"/data/{key}", data, headers=MASTER.write)


def assert_holds(node, objects):
    for key, data in objects.items():
        assert read(node.wire, f"/data/{key}", MASTER) == data
    etags = [f'"{hashlib.md5(objects[key]).hexdigest()}"' for key in sorted(objects)]
    assert node.wire.ok("GET", "/data").texts("Contents/ETag") == etags
    assert as_user(node).status == 200


def start_filled(new_node, rng):
    node = use_keys(new_node(), KEY_A).start()
    node.wire.ok("PUT", "/data")
    add_user(node)
    objects = {"small": rng.randbytes(100), "large": rng.randbytes(200 * KIB)}
    for key, data in objects.items():
        put(node, key, data)
    return node, objects


def exported(node, out, key):
    result = talus("export", "--data", node.folder, "--to", out, env={"TALUS_MASTER_KEY": key})
    assert result.returncode == 0, result.stderr
    return {path.name: path.read_bytes() for path in (out / "data").iterdir()}


def test_the_newest_key_opens_all_and_a_backup_keeps_the_key_of_its_day(new_node, rng, tmp_path):
    node, objects = start_filled(new_node, rng)
    back_up(node, tmp_path / "first")
    first = dict(objects)
    upload = node.wire.create_upload("/data/parts", MASTER.write)
    for key, old in (KEY_B, KEY_A), (KEY_C, KEY_B):
        await_state(restart(node, key, old), "rotating")
        assert_holds(node, objects)
        for _ in range(2):
            ask(node, "master-key", "rotate")
        objects[key[:2]] = rng.randbytes(100 * KIB)
        put(node, key[:2], objects[key[:2]])
        # The secrets may be under either key now.
        node.kill()
        assert_holds(use_keys(node, key).start(), objects)
    etag = node.wire.put_part("/data/parts", upload, 1, b"part").headers["ETag"]
    assert complete(node.wire, "/data/parts", upload, [etag]).status == 200
    assert read(node.wire, "/data/parts", MASTER) == b"part"
    node.wire.ok("DELETE", "/data/parts")
    keys = [(key["id"], key["state"]) for key in await_state(node, "sealed")["keys"]]
    assert keys == [(id_of(KEY_A), "former"), (id_of(KEY_B), "former"), (id_of(KEY_C), "current")]
    entries = ask(node, "audit", "--match", "master-key/rotate")["entries"]
    assert sorted(entry["detail"] for entry in entries) == sorted(
        f"key={id_of(key)} force=false" for key in (KEY_B, KEY_C)
    )
    back_up(node, tmp_path / "last")
    node.stop()
    assert talus("fsck", "--data", node.folder).returncode == 0
    assert exported(node, tmp_path / "out", KEY_C) == objects
    for name, key, held in ("first", KEY_A, first), ("last", KEY_C, objects):
        restored = use_keys(new_node(), key)
        restore(tmp_path / name, restored)
        assert exported(restored, tmp_path / f"out-{name}", key) == held
        assert_holds(restored.start(), held)


def test_a_former_key_opens_only_what_was_not_written_again(new_node, rng):
    node, objects = start_filled(new_node, rng)
    ask(restart(node, KEY_B, KEY_A), "master-key", "rotate")
    put(node, "new", b"new")
    node.wire.ok("PUT", "/data/large", headers=MASTER.write | {"x-amz-copy-source": "/data/large"})
    await_state(node, "sealed")
    restart(node, KEY_A)
    assert read(node.wire, "/data/small", MASTER) == objects["small"]
    replies = [node.wire.call("GET", f"/data/{key}") for key in ("new", "large")]
    replies += [as_user(node), node.wire.call("PUT", "/data/x", b"x", headers=MASTER.write)]
    assert [reply.status for reply in replies] == [500] * 4
    assert "replaced before" in ask(restart(node, KEY_A, KEY_B), "master-key", "rotate", status=1)
    assert_holds(node, objects | {"new": b"new"})


def test_a_store_goes_on_without_a_lost_key_and_takes_it_back(new_node, rng):
    node, objects = start_filled(new_node, rng)
    restart(node, KEY_B, KEY_C)
    assert "TALUS_OLD_MASTER_KEY" in ask(node, "master-key", "rotate", status=1)
    report = ask(node, "master-key", "rotate", "--force")
    assert [key["state"] for key in report["keys"]] == ["lost", "current"]
    put(node, "new", b"new")
    assert node.wire.call("GET", "/data/small").status == as_user(node).status == 500
    # To remove the key now would lose it again.
    assert "rotate" in await_state(restart(node, KEY_B, KEY_A), "found")["next"]
    ask(node, "master-key", "rotate")
    assert "TALUS_OLD_MASTER_KEY" in await_state(node, "sealed")["next"]
    assert_holds(restart(node, KEY_B), objects | {"new": b"new"})


def test_a_key_that_only_a_lost_one_opens_is_lost_too(new_node, rng):
    node, objects = start_filled(new_node, rng)
    ask(restart(node, KEY_B, KEY_A), "master-key", "rotate")
    report = ask(restart(node, KEY_C), "master-key", "rotate", "--force")
    assert [key["state"] for key in report["keys"]] == ["lost", "lost", "current"]
    report = ask(restart(node, KEY_C, KEY_B), "master-key", "rotate")
    assert [key["state"] for key in report["keys"]] == ["former", "former", "current"]
    assert_holds(restart(node, KEY_C), objects)


def test_the_digests_of_format_1_are_sealed_once_their_key_is_found(new_node):
    node = use_keys(new_node("--hold-format"), KEY_A).start()
    node.wire.ok("PUT", "/data")
    put(node, "key", b"data")
    node.flags.remove("--hold-format")
    ask(restart(node, KEY_B), "master-key", "rotate", "--force")
    await_state(node, "sealed")
    ask(restart(node, KEY_B, KEY_A), "master-key", "rotate")
    await_state(node, "sealed")
    assert found_in([node.folder], [hashlib.md5(b"data").digest()]) == []


def test_force_does_not_give_up_a_key_that_a_member_has(cluster):
    nodes = [use_keys(cluster.new_node(), KEY_A).start() for _ in range(2)]
    add_user(nodes[0])
    await_state(nodes[0], "sealed")
    restart(nodes[0], KEY_B, KEY_A)
    await_state(restart(nodes[1], KEY_B), "mismatch")
    assert nodes[0].id in ask(nodes[1], "master-key", "rotate", "--force", status=1)
    await_state(nodes[0], "mismatch")
    ask(nodes[0], "master-key", "rotate")
    assert as_user(nodes[1]).status == 200


def begin_session(node, access_key=ACCESS_KEY, secret=USER_SECRET):
    sts = boto3.Session(access_key, secret).client("sts", "us-east-1", endpoint_url=node.url)
    return sts.get_session_token()["Credentials"]


def in_session(node, session):
    keys = session["AccessKeyId"], session["SecretAccessKey"]
    headers = {"x-amz-security-token": session["SessionToken"]}
    return Wire(node.address, *keys).call("GET", "/", headers=headers).status


def test_a_session_outlasts_a_rotation_and_ends_with_a_lost_key(new_node):
    node = use_keys(new_node(), KEY_A).start()
    add_user(node)
    session = begin_session(node)
    ask(restart(node, KEY_B, KEY_A), "master-key", "rotate")
    assert await_state(node, "sealed")["secrets"]["sealed"] == 2
    assert in_session(restart(node, KEY_B), session) == 200

    ask(restart(node, KEY_C), "master-key", "rotate", "--force")
    assert in_session(node, session) == 500
    pair = ask(node, "user", "rotate", "ann")
    ask(node, "session", "end-all")
    assert in_session(node, begin_session(node, pair["access_key"], pair["secret_key"])) == 200
    assert in_session(node, session) == 400
    assert await_state(node, "sealed")["secrets"]["unreadable"] == 0


def test_an_import_knows_what_it_brought_under_a_former_key(new_node):
    source = use_keys(new_node(), KEY_C).start()
    source.wire.ok("PUT", "/data")
    put(source, "key", b"data")
    node = use_keys(new_node(), KEY_A).start()
    remote = add_remote(node, source.url)
    assert ask(node, "import", "run", remote)["copied_versions"] == 1
    ask(restart(node, KEY_B, KEY_A), "master-key", "rotate")
    assert ask(restart(node, KEY_B), "import", "run", remote)["copied_versions"] == 0
    assert read(node.wire, "/data/key", MASTER) == b"data"


def test_an_old_key_needs_a_new_one(new_node):
    node = use_keys(new_node(), None, KEY_A)
    assert "needs TALUS_MASTER_KEY" in refusal(node.folder, env=node.env, status=2)


def test_one_mistyped_key_does_not_become_the_clusters(cluster):
    nodes = [use_keys(cluster.new_node(), key).start() for key in (KEY_C, KEY_A, KEY_A)]
    nodes[0].make_bucket()
    add_user(nodes[0])
    reply = nodes[0].call("PUT", "/data/key", b"data", headers=MASTER.write)
    assert reply.status == 500 and "TALUS_MASTER_KEY" in reply.text("Message")
    assert "another TALUS_MASTER_KEY" in ask(nodes[0], "master-key", "rotate", status=1)
    report = await_state(nodes[0], "mismatch")
    assert report["keys"] == [] and report["secrets"]["plain"] == 1
    assert [as_user(node).status for node in nodes] == [200] * 3
    restart(nodes[0], KEY_A)
    assert [key["id"] for key in await_state(nodes[1], "sealed")["keys"]] == [id_of(KEY_A)]


class Load:
    """A user writes to one node that is up and reads from the next, and never tries again."""

    def __init__(self, nodes, rng):
        self.up = list(nodes)
        self.lock = threading.Lock()
        self.data = rng.randbytes(20 * KIB)
        self.written = {}
        self.must_stop = threading.Event()

    def run(self):
        while not self.must_stop.wait(0.01) and len(self.written) < ROUNDS_MAX:
            number = len(self.written)
            path, data = f"/data/{number}", b"%d" % number + self.data
            with self.lock:
                wires = [Wire(node.address, ACCESS_KEY, USER_SECRET) for node in self.up]
                wires[number % len(wires)].ok("PUT", path, data)
                assert wires[(number + 1) % len(wires)].read(path) == data
                assert wires[number % len(wires)].read("/data/0") == b"0" + self.data
            self.written[path] = data

    def await_progress(self):
        goal = len(self.written) + 6
        wait_until(lambda: len(self.written) >= goal or self.running.done(), "the load goes on")
        assert not self.running.done(), self.running.result()

    @contextmanager
    def without(self, node):
        with self.lock:
            self.up.remove(node)
        node.stop()
        yield
        node.start()
        with self.lock:
            self.up.append(node)
        self.await_progress()


@contextmanager
def loaded(nodes, rng):
    add_user(nodes[0])
    nodes[0].make_bucket()
    ask(nodes[0], "bucket", "allow", "data", "ann", "read-write")
    assert put_default(nodes[0].patient, "data").status == 200
    load = Load(nodes, rng)
    with ThreadPoolExecutor(1) as pool:
        load.running = pool.submit(load.run)
        try:
            load.await_progress()
            yield load
        finally:
            load.must_stop.set()
    load.running.result()
    nodes[0].assert_serves(load.written)


def test_three_nodes_rotate_the_master_key_under_load(cluster, rng):
    nodes = [use_keys(cluster.new_node(), KEY_A).start() for _ in range(3)]
    with loaded(nodes, rng) as load:
        for node in nodes:
            with load.without(node):
                use_keys(node, KEY_B, KEY_A)
            if node is not nodes[-1]:
                assert "has another" in ask(node, "master-key", "rotate", status=1)
        with load.without(nodes[2]):
            nodes[0].await_down(nodes[2])
            assert "is down" in ask(nodes[0], "master-key", "rotate", status=1)
        await_state(nodes[0], "rotating")
        ask(nodes[0], "master-key", "rotate")
        assert "TALUS_OLD_MASTER_KEY" in await_state(nodes[1], "sealed")["next"]
        for node in nodes:
            with load.without(node):
                use_keys(node, KEY_B)
        assert "next" not in await_state(nodes[0], "sealed")


def begin_rotation(node):
    node.env["TALUS_OLD_CLUSTER_SECRET"] = node.env["TALUS_CLUSTER_SECRET"]
    node.env["TALUS_CLUSTER_SECRET"] = NEW_SECRET


def test_three_nodes_rotate_the_cluster_secret_under_load(cluster, rng):
    nodes = [use_keys(cluster.new_node(), KEY_A).start() for _ in range(3)]
    with loaded(nodes, rng) as load:
        for node in nodes:
            with load.without(node):
                begin_rotation(node)
            await_state(node, "old_unused" if node is nodes[-1] else "old_in_use", "cluster-secret")
        for node in nodes:
            assert node.metric("talus_old_secrets") == 1
            with load.without(node):
                del node.env["TALUS_OLD_CLUSTER_SECRET"]
        await_state(nodes[0], "settled", "cluster-secret")
    stale = cluster.new_node().launch()
    assert stale.wait() == 1 and "another TALUS_CLUSTER_SECRET" in stale.log


def test_a_node_with_two_secrets_serves_beside_released_ones(cluster):
    nodes = [Release(1).install(cluster.new_node()).start() for _ in range(2)]
    nodes.append(cluster.new_node())
    begin_rotation(nodes[2])
    report = await_state(nodes[2].start(), "old_in_use", "cluster-secret")
    assert [row["secret"] for row in report["nodes"]].count("unknown") == 2
    nodes[1].stop()
    nodes[2].make_bucket()
    for writer, reader in (nodes[0], nodes[2]), (nodes[2], nodes[0]):
        data = writer.id.encode() * KIB
        writer.put("/data/key", data)
        assert reader.read("/data/key") == data
