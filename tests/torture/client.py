"""Sends S3 requests to one node, and records each in the history of its group of keys."""

import random
from collections.abc import Callable

from wire import Reply

from .calls import exchange, require_success
from .nodes.cluster import now
from .content import md5_hex
from .encryption import CUSTOMER_KEY, CUSTOMER_KEY_OF_SOURCE, MASTER_KEY, Headers
from .group import KEYS_PER_GROUP, Group, Version
from .history import DONE, MARKER, NOT_FOUND, REFUSED, UNKNOWN, Operation, State
from .nodes.member import Member
from .violation import Violation


def unquote(etag: str) -> str:
    return etag.strip('"')


def condition_headers(operation: Operation) -> Headers:
    if operation.if_match:
        return {"if-match": f'"{operation.if_match}"'}
    return {"if-none-match": "*"} if operation.if_absent else {}


class Client:
    """Each operation is returned with its result, which is UNKNOWN after any failure."""

    def __init__(self, member: Member, group: Group):
        self.member = member
        self.group = group
        self.wire = member.wire()
        # What every request for an object's bytes needs.
        self.key_headers = CUSTOMER_KEY if group.has_customer_key else {}
        # What a write asks for. Only plain puts vary it within a group, since a copy that changes
        # the encryption of a multipart object also changes its ETag.
        self.encryption = self.key_headers or (MASTER_KEY if group.number % 4 == 3 else {})

    def unexpected(self, what: object, reply: Reply) -> Violation:
        return Violation("answer", f"{self.member}, group {self.group.number}: {what}: {reply}")

    def note_write(self, operation: Operation, reply: Reply) -> None:
        encryption = {} if operation.kind == "delete" else self.encryption
        self.group.note_encryption(encryption, reply)
        if not self.group.is_versioned:
            return
        version_id = reply.headers["x-amz-version-id"]
        if version_id in (None, "null"):
            raise self.unexpected(f"no version id for {operation}", reply)
        self.group.versions.append(Version(version_id, operation, encryption))

    def record(
        self,
        operation: Operation,
        send: Callable[[], Reply],
        read_success: Callable[[Reply], str | State] = lambda reply: DONE,
    ) -> Operation:
        operation.has_opaque_etags = self.group.has_customer_key
        operation.began = now()
        reply = exchange(self.member, send)
        operation.ended = now()
        operation.note = f"{self.member} {reply if isinstance(reply, str) else reply.status}"
        if reply == ConnectionRefusedError.__name__:
            return operation
        if isinstance(reply, Reply):
            operation.request_id = reply.headers["x-amz-request-id"]
        if isinstance(reply, str):
            self.group.unanswered_writes += not operation.is_read
        elif reply.status in (200, 204):
            operation.result = read_success(reply)
            if not operation.is_read:
                self.note_write(operation, reply)
        elif reply.status == 412:
            operation.result = REFUSED
        elif reply.status == 404 and b"<Code>NoSuchKey<" in reply.body:
            operation.result = NOT_FOUND
        else:
            raise self.unexpected(operation, reply)
        self.group.history.append(operation)
        return operation

    def value_of(self, key: int, reply: Reply) -> str:
        """Of the object that a GET gave."""
        etag = unquote(reply.headers["etag"])
        if self.group.has_customer_key:
            value = self.group.values_by_md5.get(md5_hex(reply.body))
        else:
            value = etag if self.group.content.is_body_of(etag, reply.body) else None
        if not value:
            what = f"{self.member} gave them for {self.group.path(key)}, ETag {etag}"
            raise Violation("wrong bytes", what)
        return value

    def download(self, key: int, query: dict[str, str] | None = None) -> Reply:
        """Faults excuse a 503. A 500 says that a chunk is gone, if only while it was moved."""
        reply = self.wire.call("GET", self.group.path(key), None, query, self.key_headers)
        if reply.status == 500:
            raise Violation("lost", f"{self.member} cannot read {self.group.path(key)}: {reply}")
        return reply

    def get(self, key: int) -> Operation:
        def read_value(reply: Reply) -> str:
            self.group.note_encryption(self.key_headers, reply)
            value = self.group.last_seen[key] = self.value_of(key, reply)
            return value

        return self.record(Operation("get", key), lambda: self.download(key), read_value)

    def list(self) -> Operation:
        operation = Operation("list")
        query = {"list-type": 2, "prefix": self.group.prefix}

        def read_state(reply: Reply) -> State:
            names = reply.texts("Contents/Key")
            etags = map(unquote, reply.texts("Contents/ETag"))
            values = dict(zip(names, map(operation.shown, etags)))
            known = [self.group.name(key) for key in range(KEYS_PER_GROUP)]
            if names != [name for name in known if name in values]:
                raise self.unexpected("a list has strange keys", reply)
            return tuple(map(values.get, known))

        return self.record(
            operation, lambda: self.wire.call("GET", self.group.bucket, query=query), read_state
        )

    def name_body(self, body: bytes, etag: str) -> str:
        """Its value. Where ETags are opaque, equal bytes have one value however they came."""
        if not self.group.has_customer_key:
            return etag
        return self.group.values_by_md5.setdefault(md5_hex(body), etag)

    def put(self, operation: Operation, body: bytes) -> Operation:
        path = self.group.path(operation.key)
        headers = condition_headers(operation) | self.encryption
        operation.value = self.name_body(body, md5_hex(body))
        return self.record(operation, lambda: self.wire.call("PUT", path, body, headers=headers))

    def delete(self, operation: Operation) -> Operation:
        path = self.group.path(operation.key)
        headers = condition_headers(operation)
        operation.value = MARKER if self.group.is_versioned else None
        return self.record(operation, lambda: self.wire.call("DELETE", path, headers=headers))

    def copy(self, operation: Operation) -> Operation:
        headers = condition_headers(operation) | self.encryption
        headers |= CUSTOMER_KEY_OF_SOURCE if self.group.has_customer_key else {}
        headers["x-amz-copy-source"] = self.group.path(operation.source)
        headers["x-amz-metadata-directive"] = "REPLACE"
        return self.record(
            operation,
            lambda: self.wire.call("PUT", self.group.path(operation.key), headers=headers),
            lambda reply: operation.shown(unquote(reply.text("ETag"))),
        )

    def put_in_parts(self, operation: Operation, rng: random.Random) -> Operation:
        """Only the last step is in the history. A failed upload stays open until the run ends."""
        path = self.group.path(operation.key)
        bodies = self.group.content.parts(rng)
        created = require_success(
            self.member,
            "create an upload",
            lambda: self.wire.call("POST", path, None, {"uploads": ""}, self.encryption),
        )
        if not created:
            return operation
        upload = created.text("UploadId")
        parts = ""
        for number, body in enumerate(bodies, 1):
            stored = require_success(
                self.member,
                "upload a part",
                lambda: self.wire.put_part(path, upload, number, body, self.key_headers),
            )
            if not stored:
                return operation
            etag = stored.headers["etag"]
            parts += f"<Part><PartNumber>{number}</PartNumber><ETag>{etag}</ETag></Part>"
        document = f"<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>".encode()
        operation.value = self.name_body(b"".join(bodies), self.group.content.etag_of_parts(bodies))
        headers = condition_headers(operation) | self.key_headers
        return self.record(
            operation, lambda: self.wire.call("POST", path, document, {"uploadId": upload}, headers)
        )

    def read_something(self, rng: random.Random) -> Operation:
        return self.list() if rng.random() < 0.3 else self.get(rng.randrange(KEYS_PER_GROUP))

    def write_something(self, rng: random.Random) -> Operation:
        (kind,) = rng.choices(["put", "delete", "copy"], [6, 2, 2])
        operation = Operation(kind, rng.randrange(KEYS_PER_GROUP))
        if rng.random() < 0.35:
            if not self.group.has_customer_key:
                operation.if_match = self.group.last_seen[operation.key]
            operation.if_absent = kind != "delete" and not operation.if_match
        if kind == "delete":
            self.delete(operation)
        elif kind == "copy":
            operation.source = rng.randrange(KEYS_PER_GROUP)
            self.copy(operation)
        elif rng.random() < 0.1:
            self.put_in_parts(operation, rng)
        else:
            self.encryption = self.key_headers or (MASTER_KEY if rng.random() < 0.25 else {})
            self.put(operation, self.group.content.body(rng))
        if operation.result not in (UNKNOWN, REFUSED):
            self.group.last_seen[operation.key] = operation.value or None
        return operation
