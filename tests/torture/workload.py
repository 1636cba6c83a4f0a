"""Clients on every node, which race on a few groups of keys.

A group is retired after a while. That bounds the checker's search, and leaves objects that must
outlive all later faults.
"""

import random
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from . import versions
from .bank import Bank
from .client import Client
from .nodes.cluster import Cluster
from .content import Content
from .group import Group
from .history import DONE, UNKNOWN
from .lifecycle import Lifecycle
from .repack import Repack
from .violation import Violation

ACTIVE_GROUPS = 3
OPERATIONS_PER_GROUP = 150
UNANSWERED_WRITES_PER_GROUP = 4
WRITERS = 12
# A client that only reads is not held up by a write when its node is cut off.
READERS = 6
BANK_CLIENTS = 2
PAUSE_AFTER_FAILURE_S = 0.2


class Workload:
    def __init__(self, cluster: Cluster, seed: int, pause_s_max: float):
        self.cluster = cluster
        self.pause_s_max = pause_s_max
        self.content = Content(random.Random(f"{seed} content"))
        # Old versions would keep the other groups' chunks from ever losing their last reference.
        self.versioned_content = Content(random.Random(f"{seed} versioned content"))
        self.lifecycle = Lifecycle(cluster, self.versioned_content)
        self.bank = Bank(cluster)
        self.repack = Repack(cluster, random.Random(f"{seed} repack"))
        self.lock = threading.Lock()  # Guards the three lists, and each group's `clients`.
        self.groups: list[Group] = []
        self.active = [self.new_group() for _ in range(ACTIVE_GROUPS)]
        self.retired: list[Group] = []
        self.writes_done = 0
        self.stopping = threading.Event()
        turns = [partial(self.take_turn, number) for number in range(WRITERS + READERS)]
        turns += [self.bank.take_turn] * BANK_CLIENTS + [self.lifecycle.take_turn]
        turns += [partial(self.repack.take_turn, self.stopping)]
        self.threads = [
            threading.Thread(target=self.run_client, args=[turn, f"{seed} {number}"])
            for number, turn in enumerate(turns)
        ]

    def new_group(self) -> Group:
        number = len(self.groups)
        is_versioned = number % 3 == 1
        content = self.versioned_content if is_versioned else self.content
        self.groups.append(Group(number, content, is_versioned, has_customer_key=number % 5 == 2))
        return self.groups[-1]

    def replace(self, place: int) -> None:
        self.retired.append(self.active[place])
        self.active[place] = self.new_group()

    def retire_one(self) -> None:
        """So that what was written last before a fault is not overwritten before it is read."""
        with self.lock:
            self.replace(max(range(ACTIVE_GROUPS), key=lambda at: len(self.active[at].history)))

    def take_retired(self) -> list[Group]:
        """Those that no client works on any more, each once."""
        with self.lock:
            idle = [group for group in self.retired if not group.clients]
            self.retired = [group for group in self.retired if group.clients]
        return idle

    @contextmanager
    def use_group(self, rng: random.Random) -> Iterator[Group]:
        with self.lock:
            place = rng.randrange(ACTIVE_GROUPS)
            is_long = len(self.active[place].history) >= OPERATIONS_PER_GROUP
            if is_long or self.active[place].unanswered_writes >= UNANSWERED_WRITES_PER_GROUP:
                self.replace(place)
            group = self.active[place]
            group.clients += 1
        yield group
        with self.lock:
            group.clients -= 1

    def take_turn(self, number: int, rng: random.Random) -> None:
        members = self.cluster.members
        with self.use_group(rng) as group:
            client = Client(members[number % len(members)], group)
            writes = number < WRITERS and rng.random() < 0.8
            operation = client.write_something(rng) if writes else client.read_something(rng)
            if group.versions and operation.result != UNKNOWN:
                versions.visit_one(client, rng, may_delete=writes)
        self.writes_done += operation.result == DONE
        has_failed = operation.result == UNKNOWN
        time.sleep(PAUSE_AFTER_FAILURE_S if has_failed else rng.uniform(0, self.pause_s_max))

    def run_client(self, take_turn: Callable[[random.Random], None], seed: str) -> None:
        rng = random.Random(f"{seed} client")
        try:
            while not self.stopping.is_set():
                take_turn(rng)
        except Violation as violation:
            self.cluster.violations.append(violation)
        except Exception:
            self.cluster.violations.append(Violation("client", traceback.format_exc()))

    def start(self) -> None:
        for thread in self.threads:
            thread.start()

    def stop(self) -> None:
        self.stopping.set()
        self.cluster.wait_until(
            lambda: not any(thread.is_alive() for thread in self.threads), "the clients stop"
        )
        self.cluster.watch()

    def abandon(self) -> None:
        """Returns once the nodes are killed and no client runs.

        Python frees OpenSSL's state when it exits, so a client that still hashes would crash it.
        """
        self.stopping.set()
        self.cluster.kill_processes()
        for thread in filter(threading.Thread.is_alive, self.threads):
            thread.join()
