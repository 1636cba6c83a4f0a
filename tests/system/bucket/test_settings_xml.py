"""The documents of versioning, object lock and tags, as people write them."""

import re
import uuid

import pytest

# The key that it is about, and the document as Talus gives it back.
DOCUMENTS = {
    "versioning": (
        "",
        "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>",
    ),
    "object-lock": (
        "",
        "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule>"
        "<DefaultRetention><Mode>GOVERNANCE</Mode><Days>3</Days></DefaultRetention>"
        "</Rule></ObjectLockConfiguration>",
    ),
    "retention": (
        "/key",
        "<Retention><Mode>GOVERNANCE</Mode>"
        "<RetainUntilDate>2100-01-01T00:00:00.000Z</RetainUntilDate></Retention>",
    ),
    "legal-hold": ("/key", "<LegalHold><Status>ON</Status></LegalHold>"),
    "tagging": (
        "/key",
        "<Tagging><TagSet><Tag><Key>a</Key><Value>b</Value></Tag></TagSet></Tagging>",
    ),
}
NAMESPACE = ' xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'


def messy_forms(text):
    padded = re.sub(r"<(Status|Mode|Days|RetainUntilDate)>([^<]+)", r"<\1>\n  \2\n", text)
    return [
        text.replace(">", f"{NAMESPACE}>", 1).encode(),
        ("\ufeff\r\n<?xml version='1.0'?>\r\n" + text.replace("><", ">\r\n\t<") + "\r\n").encode(),
        padded.replace("><", "><!-- why --><").encode(),
        re.sub("<(/?)", r"<\1s3:", text).replace(">", " xmlns:s3='s3:'>", 1).encode(),
        f"<?xml version='1.0' encoding='UTF-16'?>{text}".encode("utf-16"),
    ]


def new_target(wire, setting):
    bucket = f"/{uuid.uuid4().hex}"
    has_lock = setting != "versioning"
    wire.ok("PUT", bucket, headers={"x-amz-bucket-object-lock-enabled": str(has_lock)})
    wire.ok("PUT", f"{bucket}/key", b"")
    return bucket + DOCUMENTS[setting][0]


def stored(wire, path, setting):
    reply = wire.call("GET", path, query={setting: ""})
    return reply.error if reply.status >= 400 else reply.body.decode().replace(NAMESPACE, "")


@pytest.mark.parametrize("setting", DOCUMENTS)
def test_a_messy_document_means_what_a_clean_one_does(wire, setting):
    _, text = DOCUMENTS[setting]
    for body in messy_forms(text):
        path = new_target(wire, setting)
        wire.ok("PUT", path, body, {setting: ""})
        assert stored(wire, path, setting).endswith(text), body


@pytest.mark.parametrize("setting", DOCUMENTS)
def test_a_misspelt_element_is_named_and_changes_nothing(wire, setting):
    _, text = DOCUMENTS[setting]
    path = new_target(wire, setting)
    before = stored(wire, path, setting)
    for name in re.findall(r"<(\w+)>", text)[1:]:
        body = re.sub(f"<(/?){name}>", rf"<\1{name}z>", text).encode()
        reply = wire.call("PUT", path, body, {setting: ""})
        assert reply.error == (400, "MalformedXML")
        assert f"<{name}z>" in reply.text("Message")
    for value in re.findall(r">([^<]+)<", text):
        body = text.replace(f">{value}<", f"><b>{value}</b><").encode()
        assert wire.call("PUT", path, body, {setting: ""}).status == 400
    assert stored(wire, path, setting) == before


def test_a_misspelt_location_creates_no_bucket(wire):
    body = b"<CreateBucketConfiguration><Region>attic</Region></CreateBucketConfiguration>"
    assert "<Region>" in wire.call("PUT", "/misspelt", body).text("Message")
    assert wire.call("HEAD", "/misspelt").status == 404
