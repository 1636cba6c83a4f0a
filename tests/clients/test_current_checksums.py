"""Every algorithm that boto3 knows, computed and checked by AWS's own code."""

import io

import pytest
from botocore import httpchecksum
from node import MIB

ALGORITHMS = "CRC32 CRC32C CRC64NVME SHA1 SHA256 SHA512 XXHASH64 XXHASH3 XXHASH128".split()


def test_no_algorithm_is_left_out(s3):
    known = s3.meta.service_model.shape_for("ChecksumAlgorithm").enum
    # No SDK computes an MD5 checksum by itself.
    assert set(known) <= {*ALGORITHMS, "MD5"}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("size", [0, 200, 300_000, 9 * MIB])
def test_a_transfer_with_each_algorithm(s3, bucket, rng, algorithm, size):
    if algorithm.lower() not in httpchecksum._SUPPORTED_CHECKSUM_ALGORITHMS:
        pytest.skip("this boto3 needs awscrt for it")
    data = rng.randbytes(size)
    s3.upload_fileobj(io.BytesIO(data), bucket, "key", {"ChecksumAlgorithm": algorithm})
    got = s3.get_object(Bucket=bucket, Key="key", ChecksumMode="ENABLED")
    assert f"Checksum{algorithm}" in got
    assert got["Body"].read() == data
