"""Clients that share content work against a node with 1 s graces, which is killed again and again.
Repack is always busy.

TEST_SEED chooses the operations, and TEST_KILLS how long it goes on.
"""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from node import FAST_GC, KIB, wait_until
from repacking import BUSY_REPACK, REWRITTEN, WRITTEN, assert_is_consistent, extents, near_copy
from wire import CONNECTION_LOST, response_on

KILLS = int(os.environ.get("TEST_KILLS", "15"))
CLIENTS = 4
KEYS_PER_CLIENT = 3
ABSENT = None


class Content:
    """A few blocks that all clients build their objects from. They change slowly, so a chunk
    often loses its last reference and is uploaded again around the time at which it is swept.
    Half of them are compressible, and near-copies take the place of many."""

    def __init__(self, rng):
        self.rng = random.Random(rng.random())
        self.blocks = [self.new_block(size) for size in [40 * KIB] * 24 + [900 * KIB] * 24]

    def new_block(self, size):
        block = self.rng.randbytes(size)
        return block if self.rng.random() < 0.5 else block.hex().encode()[:size]

    def change(self):
        replaced, *edited = self.rng.sample(range(len(self.blocks)), 7)
        self.blocks[replaced] = self.new_block(len(self.blocks[replaced]))
        for position in edited:
            self.blocks[position] = near_copy(self.blocks[position], self.rng)

    def pick(self, rng):
        start = rng.randrange(len(self.blocks))
        joined = b"".join(self.blocks[start : start + rng.choice([1, 1, 1, 6])])
        return joined[: rng.choice([300, len(joined), len(joined), len(joined)])]


class Client:
    """The only writer of its keys. `possible` holds what each may be: one value after an answer,
    and more after a request whose answer a kill has taken."""

    def __init__(self, node, content, number, rng):
        self.node = node
        self.content = content
        self.rng = random.Random(rng.random())
        self.possible = {f"/data/{number}-{key}": [ABSENT] for key in range(KEYS_PER_CLIENT)}
        self.done = set()

    def change(self, path, value, send):
        self.possible[path].append(value)
        reply = send()
        assert reply.status < 300, reply
        self.possible[path] = [value]

    def read(self, wire, path):
        reply = wire.call("GET", path)
        assert reply.status in (200, 404), reply
        value = reply.body if reply.status == 200 else ABSENT
        is_possible = value in self.possible[path]
        assert is_possible, f"{path} has lost what was acknowledged"
        self.possible[path] = [value]
        return value

    def put(self, wire, path):
        data = self.content.pick(self.rng)
        self.change(path, data, lambda: wire.call("PUT", path, data))

    def delete(self, wire, path):
        self.change(path, ABSENT, lambda: wire.call("DELETE", path))

    def copy(self, wire, path, source=None):
        source = source or self.rng.choice(list(self.possible))
        data = self.read(wire, source)
        headers = {"x-amz-copy-source": source, "x-amz-metadata-directive": "REPLACE"}
        if data is not ABSENT:
            self.change(path, data, lambda: wire.call("PUT", path, headers=headers))

    def copy_onto_itself(self, wire, path):
        self.copy(wire, path, path)

    def race_complete_and_abort(self, wire, path):
        before = self.read(wire, path)
        parts = [(1, b"".join(self.content.blocks[-6:])), (3, self.content.pick(self.rng))]
        upload = wire.create_upload(path)
        for number, data in [(2, self.content.pick(self.rng)), *parts]:
            assert wire.put_part(path, upload, number, data).status == 200
        whole = parts[0][1] + parts[1][1]
        self.possible[path].append(whole)
        rivals = [
            lambda: wire.complete(path, upload, parts),
            lambda: wire.call("DELETE", path, query={"uploadId": upload}),
            lambda: wire.put_part(path, upload, *parts[1]),
        ]
        with ThreadPoolExecutor(len(rivals)) as pool:
            futures = {rival: pool.submit(rival) for rival in self.rng.sample(rivals, len(rivals))}
        completed, aborted, resent = (futures[rival].result().status for rival in rivals)
        assert (completed, aborted) in [(200, 404), (404, 204)]
        assert resent in (200, 404)
        self.possible[path] = [whole if completed == 200 else before]

    def read_slowly_what_is_deleted(self, wire, path):
        data = b"".join(self.content.blocks[-12:])
        self.change(path, data, lambda: wire.call("PUT", path, data))
        with wire.begin("GET", path) as connection:
            response = response_on(connection)
            self.delete(wire, path)
            time.sleep(1.5)
            is_whole = response.read() == data
        assert is_whole

    def run(self, running, stopping):
        actions = [self.put] * 8 + [self.delete] * 8 + [self.read] * 4 + [self.copy] * 3
        actions += [self.copy_onto_itself] * 2 + [self.race_complete_and_abort] * 2
        actions += [self.read_slowly_what_is_deleted]
        while running.wait() and not stopping.is_set():
            wire = self.node.wire
            action = self.rng.choice(actions)
            try:
                action(wire, self.rng.choice(list(self.possible)))
                self.done.add(action.__name__)
            except CONNECTION_LOST:
                was_killed = not running.is_set() or self.node.wire is not wire
                assert was_killed, f"{action.__name__} lost its connection to a live node"


@pytest.mark.timeout(300 + 10 * KILLS)
def test_nothing_acknowledged_is_lost_and_nothing_deleted_is_left(new_node, rng):
    node = new_node(*FAST_GC, *BUSY_REPACK).start()
    node.wire.ok("PUT", "/data")
    content = Content(rng)
    clients = [Client(node, content, number, rng) for number in range(CLIENTS)]
    running, stopping = threading.Event(), threading.Event()
    kills = 0
    totals = dict.fromkeys(["talus_gc_reclaimed_chunks_total", WRITTEN, REWRITTEN], 0)

    def has_shown_enough():
        kinds_done = set().union(*(client.done for client in clients))
        return kills >= KILLS and all(totals.values()) and len(kinds_done) == 7

    with ThreadPoolExecutor(CLIENTS) as pool:
        futures = [pool.submit(client.run, running, stopping) for client in clients]
        try:
            while not has_shown_enough() and not any(future.done() for future in futures):
                assert kills < KILLS + 20, (totals, [client.done for client in clients])
                running.set()
                # On a busy machine, the longest operation may fit into no life of the usual length.
                time.sleep(rng.uniform(0.1, 3.5) + max(0, kills - KILLS))
                metrics = node.metrics()
                for name in totals:
                    totals[name] += metrics[name]
                running.clear()
                node.kill()
                kills += 1
                content.change()
                node.start()
        finally:
            stopping.set()
            running.set()
    for future in futures:
        future.result()

    # A chunk that was queued wrongly is lost only once it is swept.
    wait_until(node.is_idle, "collection is idle")
    node.stop()
    assert_is_consistent(node)
    node.start()
    for client in clients:
        for path in client.possible:
            client.read(node.wire, path)
            node.wire.ok("DELETE", path)
    uploads = node.wire.ok("GET", "/data", query={"uploads": ""})
    for key, upload in zip(uploads.texts("Upload/Key"), uploads.texts("Upload/UploadId")):
        node.wire.ok("DELETE", f"/data/{key}", query={"uploadId": upload})
    wait_until(node.is_drained, "all is collected while the bucket stays")
    wait_until(lambda: not extents(node), "the extents are gone")
    wait_until(lambda: not node.status()["repack"]["waiting_versions"], "no version waits")
    assert (node.status()["objects"], node.status()["logical_bytes"]) == (0, 0)
    node.wire.ok("DELETE", "/data")
    node.assert_ends_empty()
    assert " error " not in node.log
