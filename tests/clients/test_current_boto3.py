"""Since 1.36, boto3 sends a CRC32 with every upload and checks it on every download."""

import io

import pytest
from botocore.exceptions import ClientError
from node import MIB
from wire import checksum


def test_an_upload_has_a_checksum_by_default(s3, bucket):
    s3.put_object(Bucket=bucket, Key="key", Body=b"data")
    got = s3.get_object(Bucket=bucket, Key="key")
    assert (got["ChecksumCRC32"], got["Body"].read()) == (checksum("crc32", b"data"), b"data")
    assert s3.list_objects_v2(Bucket=bucket)["Contents"][0]["ChecksumAlgorithm"] == ["CRC32"]


@pytest.mark.parametrize("extra", [{}, {"ChecksumAlgorithm": "SHA256"}])
def test_managed_transfers(s3, bucket, rng, extra):
    data = rng.randbytes(17 * MIB)
    s3.upload_fileobj(io.BytesIO(data), bucket, "key", ExtraArgs=extra)
    s3.copy({"Bucket": bucket, "Key": "key"}, bucket, "copy")
    for key in ["key", "copy"]:
        target = io.BytesIO()
        s3.download_fileobj(bucket, key, target)
        assert target.getvalue() == data
        assert s3.get_object(Bucket=bucket, Key=key)["Body"].read() == data


def test_a_whole_file_checksum_survives_a_transfer_in_parts(s3, bucket, rng):
    data = rng.randbytes(9 * MIB)
    crc = checksum("crc32", data)
    s3.upload_fileobj(io.BytesIO(data), bucket, "key", ExtraArgs={"ChecksumCRC32": crc})
    got = s3.get_object(Bucket=bucket, Key="key")
    assert (got["ChecksumCRC32"], got["ChecksumType"]) == (crc, "FULL_OBJECT")
    assert got["Body"].read() == data


def test_the_trailer_that_boto3_sends_behind_tls(s3, bucket, rng):
    def note_form(request, **_):
        forms.append(request.headers["x-amz-content-sha256"])

    def use_trailer(params, **_):
        params["context"]["checksum"]["request_algorithm"]["in"] = "trailer"

    forms = []
    data = rng.randbytes(3 * MIB)
    s3.meta.events.register("before-call.s3.PutObject", use_trailer)
    s3.meta.events.register("before-send.s3.PutObject", note_form)
    s3.put_object(Bucket=bucket, Key="key", Body=io.BytesIO(data))
    assert forms == [b"STREAMING-UNSIGNED-PAYLOAD-TRAILER"]
    assert s3.get_object(Bucket=bucket, Key="key")["Body"].read() == data


def test_a_batch_delete_with_a_crc32_instead_of_an_md5(s3, bucket):
    s3.put_object(Bucket=bucket, Key="key", Body=b"")
    result = s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": "key"}]})
    assert result["Deleted"] == [{"Key": "key"}]


def test_an_upload_follows_an_empty_one_that_waited_for_a_go_ahead(s3, bucket):
    def expect_continue(request, **_):
        request.headers["Expect"] = b"100-continue"

    s3.meta.events.register("before-send.s3.PutObject", expect_continue)
    for data in [b"", b"more"]:
        s3.put_object(Bucket=bucket, Key="key", Body=io.BytesIO(data))
        assert s3.get_object(Bucket=bucket, Key="key")["Body"].read() == data


def test_a_lock_file(s3, bucket):
    etag = s3.put_object(Bucket=bucket, Key="lock", Body=b"first", IfNoneMatch="*")["ETag"]
    with pytest.raises(ClientError, match="PreconditionFailed"):
        s3.put_object(Bucket=bucket, Key="lock", Body=b"second", IfNoneMatch="*")
    s3.delete_object(Bucket=bucket, Key="lock", IfMatch=etag)
    s3.put_object(Bucket=bucket, Key="lock", Body=b"second", IfNoneMatch="*")
    assert s3.get_object(Bucket=bucket, Key="lock")["Body"].read() == b"second"
