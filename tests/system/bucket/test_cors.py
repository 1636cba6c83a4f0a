"""A bucket's CORS rules, preflights, and the headers on other answers."""

import pytest
from botocore.exceptions import ClientError
from node import KIB

APP = "https://app.example.test"
VARY = "Origin, Access-Control-Request-Headers, Access-Control-Request-Method"
RULES = [
    {
        "ID": "<app> é",
        "AllowedOrigins": ["http://localhost:3000", "https://*.example.test"],
        "AllowedMethods": ["PUT", "GET"],
        "AllowedHeaders": ["Content-Type", "x-amz-*"],
        "ExposeHeaders": ["ETag", "x-amz-version-id"],
        "MaxAgeSeconds": 600,
    },
    {"AllowedOrigins": ["*"], "AllowedMethods": ["GET"]},
]
FOR_APP = {
    "allow-origin": APP,
    "allow-credentials": "true",
    "allow-methods": "PUT, GET",
    "expose-headers": "ETag, x-amz-version-id",
    "max-age": "600",
}
FOR_ANY = {"allow-origin": "*", "allow-methods": "GET"}
MINIMAL = "<AllowedOrigin>*</AllowedOrigin><AllowedMethod>GET</AllowedMethod>"


@pytest.fixture
def rules(s3, bucket):
    s3.put_bucket_cors(Bucket=bucket, CORSConfiguration={"CORSRules": RULES})


def granted(reply):
    headers = {name.lower(): value for name, value in reply.headers.items()}
    prefix = "access-control-"
    return {name[len(prefix) :]: headers[name] for name in headers if name.startswith(prefix)}


def preflight(wire, target, origin, method, names=""):
    asked = {"access-control-request-method": method, "access-control-request-headers": names}
    return wire.send("OPTIONS", target, {"origin": origin} | asked)


def put_rules(wire, bucket, text):
    return wire.call("PUT", f"/{bucket}", text.encode(), {"cors": ""})


def document(*rules):
    elements = "".join(f"<CORSRule>{rule}</CORSRule>" for rule in rules)
    return f"<CORSConfiguration>{elements}</CORSConfiguration>"


def test_rules_are_put_read_and_deleted(s3, wire, bucket, old, rules):
    assert s3.get_bucket_cors(Bucket=bucket)["CORSRules"] == RULES
    s3.delete_bucket_cors(Bucket=bucket)
    with pytest.raises(ClientError, match="NoSuchCORSConfiguration"):
        s3.get_bucket_cors(Bucket=bucket)
    assert preflight(wire, old, APP, "GET").error == (403, "AccessForbidden")
    reply = wire.ok("GET", old, headers={"origin": APP})
    assert (granted(reply), reply.headers["vary"]) == ({}, None)


def test_rules_as_people_write_them(s3, wire, bucket):
    text = "\ufeff" + document(*[MINIMAL] * 100).replace(">", ">\r\n  ")
    assert put_rules(wire, bucket, text).status == 200
    assert s3.get_bucket_cors(Bucket=bucket)["CORSRules"] == [RULES[1]] * 100


@pytest.mark.parametrize(
    "listed, cause",
    [
        ([], "1 to 100"),
        ([MINIMAL] * 101, "1 to 100"),
        ([MINIMAL + " " * 64 * KIB], "65536 bytes"),
        (["<AllowedMethod>GET</AllowedMethod>"], "AllowedOrigin"),
        (["<AllowedOrigin>*</AllowedOrigin>"], "AllowedMethod"),
        ([MINIMAL + "<AllowedHeaders>*</AllowedHeaders>"], "AllowedHeaders"),
        ([MINIMAL + "<AllowedHeader><Name>a</Name></AllowedHeader>"], "Name"),
        ([MINIMAL + "<AllowedMethod>PATCH</AllowedMethod>"], "PATCH"),
        ([MINIMAL + "<AllowedOrigin>*://*.test</AllowedOrigin>"], "wildcard"),
        ([MINIMAL + "<AllowedHeader>*-*</AllowedHeader>"], "wildcard"),
        ([MINIMAL + "<ExposeHeader>x-amz-*</ExposeHeader>"], "wildcard"),
        ([MINIMAL + "<ExposeHeader>a&#10;b:c</ExposeHeader>"], "one name"),
        ([MINIMAL + f"<ExposeHeader>{'x' * 9 * KIB}</ExposeHeader>"], "8192 bytes"),
        ([MINIMAL + "<MaxAgeSeconds>-1</MaxAgeSeconds>"], "MaxAgeSeconds"),
        ([MINIMAL + f"<ID>{'x' * 256}</ID>"], "255"),
    ],
)
def test_bad_rules_are_refused_by_name(wire, bucket, listed, cause):
    put_rules(wire, bucket, document(f"<ID>old</ID>{MINIMAL}"))
    reply = put_rules(wire, bucket, document(*listed))
    assert reply.status == 400 and cause in reply.text("Message")
    assert wire.ok("GET", f"/{bucket}", query={"cors": ""}).text("CORSRule/ID") == "old"


def test_a_preflight_gets_the_first_rule_that_allows_all_of_it(wire, bucket, path, rules):
    names = "content-type, X-Amz-Meta-A"
    for target in [f"/{bucket}", f"{path}?uploads", wire.presign("PUT", path)]:
        reply = preflight(wire, target, APP, "PUT", names)
        assert (reply.status, reply.headers["vary"]) == (200, VARY)
        assert granted(reply) == FOR_APP | {"allow-headers": names}
    assert granted(preflight(wire, path, APP, "GET")) == FOR_APP
    assert granted(preflight(wire, path, "null", "GET")) == FOR_ANY
    for asked in [
        (APP, "DELETE"),
        (APP, "PUT", "content-type,authorization"),
        (f"{APP}.other.test", "PUT"),
        ("https://example.test", "PUT"),
        ("http://localhost:30000", "PUT"),
        ("null", "GET", "content-type"),
    ]:
        reply = preflight(wire, path, *asked)
        assert (reply.error, granted(reply)) == ((403, "AccessForbidden"), {}), asked


def test_a_preflight_that_cannot_be_judged(wire, path, rules):
    assert preflight(wire, path, "", "GET").error == (400, "BadRequest")
    assert preflight(wire, path, APP, "").error == (400, "BadRequest")
    assert preflight(wire, path, APP, "GET", "a," * 3000).error == (400, "BadRequest")
    assert preflight(wire, "/no-such-bucket/key", APP, "GET").error == (404, "NoSuchBucket")


def test_answers_and_errors_have_the_headers(wire, bucket, old, rules):
    origin = {"origin": APP}
    replies = [
        wire.call("GET", old, headers=origin),
        wire.call("GET", old, headers=origin | {"if-none-match": "*"}),
        wire.call("GET", f"/{bucket}/missing", headers=origin),
        wire.but(secret_key="wrong").call("GET", old, headers=origin),
        wire.send("GET", old, origin),
        wire.call("PUT", old, b"new", headers=origin | {"x-amz-checksum-crc32": "AAAAAQ=="}),
    ]
    assert [reply.status for reply in replies] == [200, 304, 404, 403, 403, 400]
    for reply in replies:
        assert (granted(reply), reply.headers.get_all("vary")) == (FOR_APP, [VARY])


def test_other_answers_only_vary(wire, old, rules):
    assert granted(wire.ok("GET", old, headers={"origin": "http://other.test"})) == FOR_ANY
    for reply in [wire.ok("GET", old), wire.ok("HEAD", old, headers={"origin": APP})]:
        assert (granted(reply), reply.headers["vary"]) == ({}, VARY)
