"""Builds and sends upload forms, with a signer of its own."""

import hmac
import json

from wire import ALGORITHM, encode

BOUNDARY = "form-boundary"
FORM_TYPE = {"content-type": f"multipart/form-data; boundary={BOUNDARY}"}
CLOSING = f"--{BOUNDARY}--\r\n".encode()


def part(name, value, filename=None):
    disposition = f'form-data; name="{name}"' + (f'; filename="{filename}"' if filename else "")
    head = f"--{BOUNDARY}\r\nContent-Disposition: {disposition}\r\n\r\n"
    return head.encode() + (value.encode() if isinstance(value, str) else value) + b"\r\n"


def parts(fields):
    return b"".join(part(name, value) for name, value in fields.items())


def form_body(fields, data=b"data", filename="file.txt"):
    return parts(fields) + part("file", data, filename) + CLOSING


def sign_form(wire, bucket, fields, conditions=(), expiration="2100-01-01T00:00:00Z"):
    """The policy allows any value of the fields given, and further has the conditions."""
    signer = wire.signer()
    fields = {
        "x-amz-algorithm": ALGORITHM,
        "x-amz-credential": f"{wire.access_key}/{signer.scope}",
        "x-amz-date": signer.date,
    } | fields
    covered = [["starts-with", f"${name}", ""] for name in fields]
    document = {"expiration": expiration, "conditions": [{"bucket": bucket}, *covered, *conditions]}
    policy = encode(json.dumps(document).encode())
    signature = hmac.digest(signer.key, policy.encode(), "sha256").hex()
    return fields | {"policy": policy, "x-amz-signature": signature}


def post(wire, bucket, body, headers=None):
    return wire.send("POST", f"/{bucket}", FORM_TYPE | (headers or {}), body)
