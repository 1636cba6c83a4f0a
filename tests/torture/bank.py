"""Clients that move money between the accounts of one KV database.

Each transfer also leaves a receipt, and adds to a counter. So the end shows which have committed.
"""

import json
import random
import time
from collections.abc import Callable
from functools import partial

import kv
from wire import CONNECTION_LOST, Reply

from .calls import insist
from .nodes.cluster import Cluster
from .nodes.member import KV_PORT, Member
from .violation import Violation

NAME = "bank"
ACCOUNTS = [b"account %d" % number for number in range(6)]
OPENING_BALANCE = 1000
ALL_ACCOUNTS = (b"account", b"accounu", 100)
PAUSE_S = 0.1


def number_in(entry: kv.Entry) -> int:
    return int.from_bytes(entry.data, "little")


def attempt(send: Callable[[], Reply]) -> Reply | None:
    """None if the connection is lost."""
    try:
        return send()
    except CONNECTION_LOST:
        return None


class Bank:
    def __init__(self, cluster: Cluster):
        self.cluster = cluster
        self.committed: set[bytes] = set()
        self.refused: set[bytes] = set()

    def database(self, member: Member) -> kv.Database:
        return kv.Database(member.wire(KV_PORT), NAME)

    def set_up(self) -> None:
        member = self.cluster.members[0]
        fields = json.dumps({"name": NAME, "token": kv.TOKEN}).encode()
        insist(
            self.cluster,
            "create a database",
            partial(member.admin_wire().call, "POST", "/admin/kv/create", fields),
        )
        opening = [kv.mutation(kv.SET, key, kv.u64(OPENING_BALANCE)) for key in ACCOUNTS]
        write = partial(self.database(member).try_write, *opening)
        self.cluster.wait_until(lambda: write().status == 200, "the accounts are opened")

    def require_total(self, member: Member, reply: Reply) -> list[kv.Entry]:
        accounts: list[kv.Entry] = kv.pages_in(reply)[0]
        if sum(map(number_in, accounts)) != len(ACCOUNTS) * OPENING_BALANCE:
            raise Violation("wrong total", f"{member} shows {accounts}")
        return accounts

    def take_turn(self, rng: random.Random) -> None:
        time.sleep(rng.uniform(0, PAUSE_S))
        reader, writer = rng.choices(self.cluster.members, k=2)
        endpoint = rng.choice(["", "", "/eventual"])
        reply = attempt(partial(self.database(reader).try_read, ALL_ACCOUNTS, endpoint=endpoint))
        if not reply or reply.status >= 500:
            return
        # An eventual read gives any earlier state, also the one before the accounts were opened.
        if endpoint == "/eventual" and not kv.pages_in(reply)[0]:
            return
        source, target = rng.sample(self.require_total(reader, reply), 2)
        amount = rng.randint(0, number_in(source))
        receipt = b"receipt %x" % rng.getrandbits(64)
        mutations = [
            kv.mutation(kv.SET, source.key, kv.u64(number_in(source) - amount)),
            kv.mutation(kv.SUM, target.key, kv.u64(amount)),
            kv.mutation(kv.SUM, b"transfers", kv.u64(1)),
            kv.mutation(kv.SET, receipt, b""),
        ]
        checks = [(source.key, source.stamp)]
        reply = attempt(partial(self.database(writer).try_write, *mutations, checks=checks))
        if reply and not reply.body.startswith(b"The outcome is unknown"):
            has_committed = reply.status == 200 and isinstance(kv.outcome_in(reply), bytes)
            (self.committed if has_committed else self.refused).add(receipt)

    def read(self, member: Member, *ranges: tuple[bytes, bytes, int]) -> Reply:
        return insist(
            self.cluster, "read the bank", partial(self.database(member).try_read, *ranges)
        )

    def check_on(self, member: Member) -> None:
        self.require_total(member, self.read(member, ALL_ACCOUNTS))
        receipts: list[bytes] = [b"receipt"]
        while page := kv.pages_in(self.read(member, (receipts[-1] + b"\0", b"receipu", 1000)))[0]:
            receipts += [entry.key for entry in page]
        if wrong := (self.committed - set(receipts)) | (self.refused & set(receipts)):
            raise Violation("lost", f"on {member}, these transfers are not as answered: {wrong}")
        (counter,) = kv.pages_in(self.read(member, (b"transfers", b"u", 1)))[0]
        if number_in(counter) != len(receipts) - 1:
            raise Violation(
                "wrong total", f"{member} counts {counter} for {len(receipts) - 1} receipts"
            )

    def check(self) -> None:
        """It ends by deleting the database."""
        for member in self.cluster.members:
            self.check_on(member)
        self.cluster.figures["transfers committed"] = len(self.committed)
        self.cluster.figures["transfers refused"] = len(self.refused)
        wire = self.cluster.members[0].admin_wire()
        insist(
            self.cluster,
            "delete the bank",
            partial(wire.call, "DELETE", f"/admin/kv/{NAME}", query={"force": "true"}),
        )
