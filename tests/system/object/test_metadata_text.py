"""User metadata beyond ASCII."""

import base64
from email.header import decode_header, make_header

import pytest
from forms import form_body, post, sign_form

NAME = "x-amz-meta-title"


def word_of(text):
    return f"=?UTF-8?B?{base64.b64encode(text.encode()).decode()}?="


def text_at(wire, path):
    value = wire.ok("HEAD", path).headers[NAME]
    assert value.isascii()
    return str(make_header(decode_header(value)))


@pytest.mark.parametrize(
    "sent, returned",
    [
        ("AMAZONS3", "AMAZONS3"),
        # The example of AWS's user guide.
        ("ÄMÄZÕÑ S3", "=?UTF-8?B?w4PChE3Dg8KEWsODwpXDg8KRIFMz?="),
        ("Miniö", "=?UTF-8?Q?Mini=C3=83=C2=B6?="),
        (word_of("中文"), word_of("中文")),
        ("=?utf-8?q?only_ascii?=", "only ascii"),
        (word_of("a\r\nx-evil: 1"), word_of("a\r\nx-evil: 1")),
        (word_of(word_of("a")), word_of(word_of("a"))),
        ("=?UTF-8?B?broken", "=?UTF-8?B?broken"),
    ],
)
def test_it_comes_back_as_aws_sends_it(wire, path, sent, returned):
    wire.ok("PUT", path, b"", headers={NAME: sent})
    wire.ok("PUT", f"{path}-copied", headers={"x-amz-copy-source": path})
    wire.put_in_parts(f"{path}-in-parts", [b"part"], {NAME: sent})
    wire.ok("PUT", f"{path}-sent-back", b"", headers={NAME: returned})
    for suffix in ("", "-copied", "-in-parts", "-sent-back"):
        assert wire.ok("GET", path + suffix).headers[NAME] == returned, suffix


def test_a_form_and_a_link_give_it_in_utf_8(wire, bucket, path):
    fields = sign_form(wire, bucket, {"key": "key", NAME: "ÄMÄZÕÑ 中文"})
    assert post(wire, bucket, form_body(fields)).status == 204
    assert text_at(wire, path) == "ÄMÄZÕÑ 中文"
    assert wire.send("PUT", wire.presign("PUT", path, {NAME: "café"}), body=b"").status == 200
    assert text_at(wire, path) == "café"


def test_the_limit_counts_the_text_and_not_its_encoding(wire, path):
    most = "é" * 1021
    wire.ok("PUT", path, b"", headers={NAME: word_of(most)})
    assert text_at(wire, path) == most
    reply = wire.call("PUT", path, b"", headers={NAME: word_of(most + "é")})
    assert reply.error == (400, "MetadataTooLarge")


def test_the_longest_raw_value_comes_back(wire, path):
    wire.ok("PUT", path, b"", headers={NAME: "é" * 1021})
    assert text_at(wire, path).encode("latin-1").decode() == "é" * 1021
