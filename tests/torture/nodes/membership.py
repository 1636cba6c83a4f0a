"""The faults that change who is a member."""

from wire import CONNECTION_LOST

from .cluster import COPIES
from .faults import Faults
from .member import Member
from ..violation import Violation

MOST_MEMBERS = 6


class Membership:
    def __init__(self, faults: Faults):
        self.faults = faults
        self.cluster = faults.cluster
        self.rng = faults.rng

    def interrupt_now_and_then(self, newcomer: Member) -> None:
        """It may be asking to join, taking the state or taking chunks."""
        if self.rng.random() < 0.4:
            self.faults.hold(0.05, 0.6)
            self.faults.crash("power-joiner", [newcomer], loses_power=True)

    def join(self) -> None:
        if len(self.cluster.members) >= max(MOST_MEMBERS, self.cluster.usual_size):
            self.remove()
        newcomer = self.cluster.add_member()
        self.faults.announce("join", newcomer)
        self.interrupt_now_and_then(newcomer)
        self.cluster.await_ready()

    def is_listed(self, node_id: str, asked: Member) -> bool:
        """Or may be: a node that gives no list has not denied it."""
        rows = self.cluster.rows(asked)
        return not rows or any(row["id"] == node_id for row in rows)

    def try_removal(self, node_id: str, asked: Member, force: bool) -> bool:
        query = {"force": "true"} if force else {}
        try:
            reply = asked.admin_wire().call("DELETE", f"/admin/nodes/{node_id}", query=query)
        except CONNECTION_LOST:
            return False
        # An earlier try may have got through, and the others may not have missed the node yet.
        if reply.status >= 300 and reply.status not in (404, 409, 503):
            raise Violation("answer", f"{asked}: remove {node_id}: {reply}")
        return not self.is_listed(node_id, asked)

    def node_id(self, member: Member) -> str:
        ids: list[str] = []

        def is_known() -> bool:
            rows = self.cluster.rows(member)
            ids.extend(row["id"] for row in rows if row["address"] == member.peer_address)
            return bool(ids)

        self.cluster.wait_until(is_known, f"{member} lists itself")
        return ids[0]

    def expel(self, member: Member, node_id: str, force: bool) -> None:
        asked = self.rng.choice(self.cluster.others(member))
        self.cluster.wait_until(
            lambda: self.try_removal(node_id, asked, force), f"{member} is removed"
        )

    def forget(self, member: Member) -> None:
        self.cluster.members = self.cluster.others(member)
        member.disk.wipe()

    def remove(self) -> None:
        if len(self.cluster.members) <= COPIES:
            self.join()
        member = self.faults.victim()
        node_id = self.node_id(member)
        self.faults.announce("remove", member)
        member.allowed_exits.add(0)
        self.expel(member, node_id, force=False)
        self.cluster.await_exit([member])
        self.forget(member)

    def force_remove(self) -> None:
        self.cluster.await_repair()
        member = self.faults.victim()
        node_id = self.node_id(member)
        self.faults.announce("force-remove", member)
        self.cluster.kill([member])
        self.faults.hold(0.5, 2)
        self.expel(member, node_id, force=True)
        self.forget(member)
        if len(self.cluster.members) < COPIES:
            self.join()

    def wipe(self) -> None:
        self.cluster.await_repair()
        member = self.faults.victim()
        self.faults.announce("wipe", member)
        self.cluster.kill([member])
        member.disk.wipe()
        if self.faults.rotting is member:
            self.faults.rotting = None
        self.faults.hold(0, 2)
        self.cluster.start([member])
        self.interrupt_now_and_then(member)
