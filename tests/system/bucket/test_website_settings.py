"""Putting, reading and deleting a bucket's website configuration."""

import pytest
from access import DENIED, failure, statement
from node import KIB
from websites import INDEX, WITH_ERRORS

RULES = [
    {"Condition": {"KeyPrefixEquals": " é<&/"}, "Redirect": {"ReplaceKeyPrefixWith": ""}},
    {
        "Condition": {"KeyPrefixEquals": "", "HttpErrorCodeReturnedEquals": "404"},
        "Redirect": {"Protocol": "https", "HostName": "a.test:8/b", "HttpRedirectCode": "307"},
    },
    {"Redirect": {"ReplaceKeyWith": "gone.html"}},
]
SUFFIX = "<IndexDocument><Suffix>index.html</Suffix></IndexDocument>"
TO_HOST = "<Redirect><HostName>a.test</HostName></Redirect>"
ARGUMENT, REQUEST, MALFORMED = "InvalidArgument", "InvalidRequest", "MalformedXML"


def read(s3, bucket):
    answer = s3.get_bucket_website(Bucket=bucket)
    del answer["ResponseMetadata"]
    return answer


def put(wire, bucket, text):
    body = f"<WebsiteConfiguration>{text}</WebsiteConfiguration>".encode()
    return wire.call("PUT", f"/{bucket}", body, {"website": ""})


def rules(*texts):
    elements = "".join(f"<RoutingRule>{text}</RoutingRule>" for text in texts)
    return f"{SUFFIX}<RoutingRules>{elements}</RoutingRules>"


def redirect(**elements):
    inner = "".join(f"<{name}>{text}</{name}>" for name, text in elements.items())
    return rules(f"<Redirect>{inner}</Redirect>")


@pytest.mark.parametrize(
    "configuration",
    [
        INDEX,
        WITH_ERRORS | {"RoutingRules": RULES},
        INDEX | {"RoutingRules": RULES[2:] * 50},
        {"RedirectAllRequestsTo": {"HostName": "a.test"}},
        {"RedirectAllRequestsTo": {"HostName": "a.test", "Protocol": "https"}},
    ],
)
def test_a_configuration_is_put_read_and_deleted(s3, bucket, configuration):
    s3.put_bucket_website(Bucket=bucket, WebsiteConfiguration=configuration)
    assert read(s3, bucket) == configuration
    for _ in range(2):
        assert s3.delete_bucket_website(Bucket=bucket)["ResponseMetadata"]["HTTPStatusCode"] == 204
        assert failure(s3.get_bucket_website, Bucket=bucket) == (404, "NoSuchWebsiteConfiguration")


BAD = {
    "nothing": ("", ARGUMENT),
    "an empty suffix": (SUFFIX.replace("index.html", ""), ARGUMENT),
    "a slash in the suffix": (SUFFIX.replace("index", "a/index"), ARGUMENT),
    "a long suffix": (SUFFIX.replace("index", "a" * KIB), ARGUMENT),
    "markup for a suffix": (SUFFIX.replace("index.html", "<a/>"), MALFORMED),
    "two indexes": (SUFFIX * 2, MALFORMED),
    "an unknown element": (SUFFIX + "<Theme/>", MALFORMED),
    "no error key": (SUFFIX + "<ErrorDocument/>", MALFORMED),
    "an empty error key": (SUFFIX + "<ErrorDocument><Key/></ErrorDocument>", ARGUMENT),
    "no host for all": ("<RedirectAllRequestsTo/>", MALFORMED),
    "all and an index": (SUFFIX + TO_HOST.replace("Redirect", "RedirectAllRequestsTo"), ARGUMENT),
    "no rules": (rules(), MALFORMED),
    "too many rules": (rules(*[TO_HOST] * 51), REQUEST),
    "too much text": (rules(*[TO_HOST] * 2000), "MaxMessageLengthExceeded"),
    "no redirect": (rules(""), MALFORMED),
    "an empty redirect": (redirect(), REQUEST),
    "an empty condition": (rules("<Condition/>" + TO_HOST), REQUEST),
    "a success for an error": (
        rules(
            "<Condition><HttpErrorCodeReturnedEquals>200</HttpErrorCodeReturnedEquals></Condition>"
            + TO_HOST
        ),
        REQUEST,
    ),
    "both replacements": (redirect(ReplaceKeyWith="a", ReplaceKeyPrefixWith="b"), REQUEST),
    "another protocol": (redirect(Protocol="javascript"), REQUEST),
    "a line break in a host": (redirect(HostName="a&#13;&#10;Set-Cookie:b"), REQUEST),
    "a backslash in a host": (redirect(HostName="a\\b"), REQUEST),
    "an empty host": (redirect(HostName=""), REQUEST),
    "the status 300": (redirect(HttpRedirectCode=300), REQUEST),
    "the status 400": (redirect(HttpRedirectCode=400), REQUEST),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_configuration_changes_nothing(wire, bucket, case):
    text, code = BAD[case]
    assert put(wire, bucket, SUFFIX).status == 200
    assert put(wire, bucket, text).error == (400, code)
    assert wire.ok("GET", f"/{bucket}", query={"website": ""}).texts("*/*") == ["index.html"]


@pytest.mark.parametrize("allowed", ["Put", "Get", "Delete"])
def test_each_operation_needs_its_own_right(ann, bob, allowed):
    bucket = ann.new_bucket()
    assert put(ann.wire, bucket, SUFFIX).status == 200
    ann.set_policy(bucket, statement("Allow", f"s3:{allowed}BucketWebsite", bucket, who=bob.name))
    replies = {
        "Put": put(bob.wire, bucket, SUFFIX),
        "Get": bob.wire.call("GET", f"/{bucket}", query={"website": ""}),
        "Delete": bob.wire.call("DELETE", f"/{bucket}", query={"website": ""}),
    }
    assert replies.pop(allowed).status < 300
    assert [reply.error for reply in replies.values()] == [DENIED, DENIED]


@pytest.mark.parametrize("action", ["s3:PutBucketWebsite", "s3:DeleteBucketWebsite", "s3:*Website"])
def test_a_policy_that_a_release_took_is_still_taken(ann, action):
    bucket = ann.new_bucket()
    condition = {"StringEquals": {"s3:ExistingObjectTag/a": "b"}}
    ann.set_policy(bucket, statement("Deny", action, f"{bucket}/*", condition))
    assert put(ann.wire, bucket, SUFFIX).status == 200
