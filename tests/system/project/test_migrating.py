"""The commands of the page on moving from MinIO, run as they are written."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

from node import ACCESS_KEY, ROOT, ROOT_KEYS, SECRET_KEY, run_script, wait_until
from other_servers import PROGRAMS, s3_client
from wire import Wire

PAGE = (ROOT / "docs" / "migrating.md").read_text()


def history(s3, bucket):
    listed = s3.list_object_versions(Bucket=bucket)
    entries = listed.get("Versions", []) + listed.get("DeleteMarkers", [])
    fields = ["Key", "VersionId", "LastModified", "ETag", "IsLatest"]
    return [[entry.get(field) for field in fields] for entry in entries]


def contents(s3, bucket):
    def read(key, version):
        return s3.get_object(Bucket=bucket, Key=key, VersionId=version)["Body"].read()

    versions = history(s3, bucket)
    return [(key, is_latest, etag and read(key, id)) for key, id, _, etag, is_latest in versions]


def test_moving_in_and_out_again(minio, new_node, tmp_path):
    node = new_node().start()
    talus = s3_client(node.url, ACCESS_KEY, SECRET_KEY)
    blocks = re.findall(r"^```sh\n(.*?)```", PAGE, re.S | re.M)
    env = ROOT_KEYS | {
        "PATH": f"{os.environ['PATH']}:{PROGRAMS}",
        "MC_CONFIG_DIR": tmp_path / "mc",
        "MC_UPDATE": "off",
        "MINIO_URL": minio.url,
        "MINIO_ROOT_USER": minio.access_key,
        "MINIO_ROOT_PASSWORD": minio.secret_key,
        "TALUS_ADMIN_URL": f"http://{node.admin_address}",
        "AWS_ENDPOINT_URL": node.url,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "BUCKET": "dumps",
    }

    def run(block):
        result = run_script(block, tmp_path, env)
        assert result.returncode == 0, result.stdout + result.stderr
        return " ".join(result.stdout.split())

    minio.mc("mb", "--with-versioning", "old/dumps")
    minio.mc("admin", "user", "add", "old", "nightly", "nightly-secret")
    minio.mc("admin", "policy", "attach", "old", "readwrite", "--user", "nightly")
    for key, body in [("shop.sql", b"monday"), ("shop.sql", b"tuesday"), ("gone", b"old")]:
        minio.s3.put_object(Bucket="dumps", Key=key, Body=body)
    minio.s3.delete_object(Bucket="dumps", Key="gone")

    assert "works yes" in run(blocks.pop(0))
    run(blocks.pop(0))
    run(blocks.pop(0))
    assert history(talus, "dumps") == history(minio.s3, "dumps")

    with ThreadPoolExecutor() as pool:
        following = pool.submit(run_script, blocks.pop(0), tmp_path, env)
        minio.s3.put_object(Bucket="dumps", Key="shop.sql", Body=b"wednesday")
        wait_until(lambda: node.wire.read("/dumps/shop.sql") == b"wednesday", "it has followed")
        run(blocks.pop(0))
        assert following.result().returncode == 0

    application = Wire(node.address, "nightly", "nightly-secret")
    application.ok("PUT", "/dumps/shop.sql", b"thursday")
    run(blocks.pop(0))
    assert application.read("/dumps/shop.sql") == b"thursday"

    run(blocks.pop(0))
    assert minio.wire.read("/dumps/shop.sql") == b"thursday"
    run(blocks.pop(0))
    expected = contents(talus, "dumps")
    assert len(expected) == 6
    wait_until(lambda: contents(minio.s3, "dumps-new") == expected, "the history has left")
    assert blocks == []
