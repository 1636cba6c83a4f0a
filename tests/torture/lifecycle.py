"""Two buckets with lifecycle rules, one of them with versioning, and a client that fills them.

Every key is written once. What the rules cover must go while faults strike, and all else must stay
until the clocks are moved. Then the rules alone must empty the buckets.
"""

import random
import time
from dataclasses import dataclass, field
from itertools import count

from wire import Reply

from .calls import create_bucket, exchange, insist, listed_versions, require_success
from .nodes.cluster import CLOCK_ERROR_S_MAX, HOUR_S, Cluster, now
from .content import Content, md5_hex
from .nodes.member import Member
from .violation import Violation

PLAIN = "/torture-rules"
VERSIONED = "/torture-rules-versions"
BUCKETS = (PLAIN, VERSIONED)
DAY_S = 24 * HOUR_S
PAUSE_S = 0.25
RULES = b"""<LifecycleConfiguration>
  <Rule>
    <ID>expire</ID><Status>Enabled</Status><Filter><Prefix>expired/</Prefix></Filter>
    <Expiration><Date>2020-01-01T00:00:00Z</Date></Expiration>
  </Rule>
  <Rule>
    <ID>tidy</ID><Status>Enabled</Status><Filter><Prefix></Prefix></Filter>
    <Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>
    <NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays></NoncurrentVersionExpiration>
    <AbortIncompleteMultipartUpload>
      <DaysAfterInitiation>1</DaysAfterInitiation>
    </AbortIncompleteMultipartUpload>
  </Rule>
</LifecycleConfiguration>"""


@dataclass
class Item:
    """Something that was acknowledged, and the query of the GET that finds it."""

    path: str
    query: dict[str, str] = field(default_factory=dict)
    md5: str | None = None  # None unless the GET gives its bytes.


def version_of(reply: Reply) -> dict[str, str]:
    return {"versionId": reply.headers["x-amz-version-id"]}


class Lifecycle:
    def __init__(self, cluster: Cluster, content: Content):
        self.cluster = cluster
        self.content = content
        self.numbers = count()
        self.due: list[Item] = []  # The client appends, and the main thread takes from the front.
        self.kept: list[Item] = []

    def call(
        self, what: str, method: str, path: str, query: dict[str, str], body: bytes | None = None
    ) -> Reply:
        wire = self.cluster.members[0].wire()
        return insist(self.cluster, what, lambda: wire.call(method, path, body, query))

    def set_up(self) -> None:
        for bucket in BUCKETS:
            create_bucket(self.cluster, bucket, is_versioned=bucket == VERSIONED)
            self.call("put lifecycle rules", "PUT", bucket, {"lifecycle": ""}, RULES)

    def put(self, member: Member, bucket: str, prefix: str, body: bytes) -> None:
        path = f"{bucket}/{prefix}{next(self.numbers)}"
        reply = require_success(member, path, lambda: member.wire().call("PUT", path, body))
        if not reply:
            return
        expires = prefix == "expired/"
        (self.due if expires else self.kept).append(Item(path, md5=md5_hex(body)))
        if expires and bucket == VERSIONED:
            self.kept.append(Item(path, version_of(reply), md5_hex(body)))

    def leave_lone_marker(self, member: Member) -> None:
        path = f"{VERSIONED}/markers/{next(self.numbers)}"
        if reply := require_success(member, path, lambda: member.wire().call("DELETE", path)):
            self.due.append(Item(path, version_of(reply)))

    def leave_upload(self, member: Member, bucket: str, body: bytes) -> None:
        wire = member.wire()
        path = f"{bucket}/expired/{next(self.numbers)}"
        reply = require_success(member, path, lambda: wire.call("POST", path, b"", {"uploads": ""}))
        if reply:
            upload = reply.text("UploadId")
            self.kept.append(Item(path, {"uploadId": upload}))
            require_success(member, path, lambda: wire.put_part(path, upload, 1, body))

    def take_turn(self, rng: random.Random) -> None:
        member = rng.choice(self.cluster.members)
        bucket = rng.choice(BUCKETS)
        draw = rng.random()
        if draw < 0.7:
            # The second only starts like the rule's prefix.
            prefix = rng.choice(["expired/", "expired/", "expired-not/"])
            self.put(member, bucket, prefix, self.content.body(rng))
        elif draw < 0.85:
            self.leave_lone_marker(member)
        else:
            self.leave_upload(member, bucket, self.content.body(rng))
        time.sleep(PAUSE_S)

    def is_gone(self, item: Item) -> bool:
        member = self.cluster.members[0]
        reply = exchange(member, lambda: member.wire().call("HEAD", item.path, query=item.query))
        return isinstance(reply, Reply) and reply.status == 404

    def await_due(self) -> None:
        for _ in range(len(self.due)):
            item = self.due.pop(0)
            self.cluster.wait_until(lambda: self.is_gone(item), f"lifecycle removes {item}")
            self.cluster.figures["removed by lifecycle under faults"] += 1

    def require_rest_kept(self) -> None:
        self.await_due()
        # After that, a day may have passed between two wrong clocks.
        is_within_a_day = now() < DAY_S - 2 * CLOCK_ERROR_S_MAX
        for item in self.kept:
            if item.query and not is_within_a_day:
                continue
            reply = self.call(f"read {item}, which no rule covers", "GET", item.path, item.query)
            if reply.status != 200 or item.md5 not in (None, md5_hex(reply.body)):
                raise Violation("lost", f"{item}, which no rule covers, gives {reply}")
            self.cluster.figures["spared by lifecycle"] += 1

    def current_keys(self, bucket: str, prefix: str) -> list[str]:
        return list(self.call("list", "GET", bucket, {"prefix": prefix}).texts("Contents/Key"))

    def let_days_pass(self) -> None:
        """A version's day counts from when it stopped being current, so that must come first."""
        for bucket in BUCKETS:
            while keys := self.current_keys(bucket, "expired-not/"):
                for key in keys:
                    self.call("delete", "DELETE", f"{bucket}/{key}", {})
            self.cluster.wait_until(
                lambda: not self.current_keys(bucket, ""), f"all has expired in {bucket}"
            )
        self.cluster.say("moving every clock three days ahead")
        for member in self.cluster.members:
            member.control.clock_offset_s = 3 * DAY_S

    def is_empty(self, bucket: str) -> bool:
        versions = listed_versions(self.call("list", "GET", bucket, {"versions": ""}))
        uploads = self.call("list", "GET", bucket, {"uploads": ""}).texts("Upload/Key")
        return not versions and not uploads

    def require_empty(self) -> None:
        for bucket in BUCKETS:
            self.cluster.wait_until(lambda: self.is_empty(bucket), f"lifecycle empties {bucket}")
            self.call("delete the bucket", "DELETE", bucket, {})
