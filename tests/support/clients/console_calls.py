"""Requests of S3 and IAM as the console sends them, without a browser."""

import hashlib
import re
from urllib.parse import urlencode

from iam import Keys

FORM = {"content-type": "application/x-www-form-urlencoded"}


def signer(user, service):
    node = user.node
    keys = {"access_key": user.keys[0], "secret_key": user.keys[1]}
    return node.wire.but(address=node.admin_address, service=service, **keys)


def send(user, method, path, body=b"", service="console", headers=None, query=None):
    wire = signer(user, service)
    headers = (headers or {}) | ({"x-amz-security-token": user.keys[2]} if user.keys[2] else {})
    digest = hashlib.sha256(body).hexdigest()
    target, headers, _ = wire.sign(method, path, query, headers, digest)
    return wire.send(method, f"/console/s3{target}", headers, body)


def call(user, action, **parameters):
    body = urlencode({"Action": action} | parameters).encode()
    return send(user, "POST", "/", body, "iam", FORM)


def values(reply, name):
    return re.findall(f"<{name}>(.*?)</{name}>", reply.body.decode())


def own_key(user):
    reply = call(user, "CreateAccessKey")
    assert reply.status == 200, reply
    pair = values(reply, "AccessKeyId") + values(reply, "SecretAccessKey")
    return Keys(user.node, *pair, name=user.name)
