"use strict";

const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { Readable } = require("node:stream");
const { after, test } = require("node:test");
const { GetObjectCommand, PutObjectCommand, S3, paginateListObjectsV2 } =
  require("@aws-sdk/client-s3");
const { Upload } = require("@aws-sdk/lib-storage");
const { createPresignedPost } = require("@aws-sdk/s3-presigned-post");
const { getSignedUrl } = require("@aws-sdk/s3-request-presigner");

const MIB = 1024 * 1024;
const Bucket = process.env.S3_BUCKET;
const endpoint = process.env.S3_ENDPOINT;
assert.ok(endpoint, "S3_ENDPOINT names the node");
const s3 = new S3({ endpoint, region: "us-east-1", forcePathStyle: true, maxAttempts: 1 });
after(() => s3.destroy());

async function read(Key, options = {}) {
  const { Body } = await s3.getObject({ Bucket, Key, ChecksumMode: "ENABLED", ...options });
  return Buffer.from(await Body.transformToByteArray());
}

test("a stream goes up with a trailing checksum", async () => {
  const data = randomBytes(MIB);
  const Key = "stream/é +&?.bin";
  const Body = Readable.from([data.subarray(0, 70000), data.subarray(70000)]);
  const put = await s3.putObject({ Bucket, Key, Body, ContentLength: MIB, Metadata: { a: "b" } });
  const head = await s3.headObject({ Bucket, Key, ChecksumMode: "ENABLED" });
  assert.ok(put.ChecksumCRC32);
  assert.equal(head.ChecksumCRC32, put.ChecksumCRC32);
  assert.equal(head.ContentEncoding, undefined);
  assert.deepEqual(head.Metadata, { a: "b" });
  assert.deepEqual(await read(Key), data);
});

test("a managed upload is read whole and by a range", async () => {
  const data = randomBytes(11 * MIB);
  const params = { Bucket, Key: "large", Body: Readable.from([data]), Tagging: "k=v" };
  const { ETag } = await new Upload({ client: s3, params }).done();
  assert.match(ETag, /-3"$/);
  assert.deepEqual(await read("large"), data);
  assert.deepEqual(await read("large", { Range: "bytes=-10" }), data.subarray(-10));
  const { TagSet } = await s3.getObjectTagging({ Bucket, Key: "large" });
  assert.deepEqual(TagSet, [{ Key: "k", Value: "v" }]);
});

test("a listing is paged, and its keys are deleted at once", async () => {
  const keys = ["a", "b&<c>", "d e", "f\ng", "é"].map((name) => `list/${name}`);
  await Promise.all(keys.map((Key) => s3.putObject({ Bucket, Key, Body: "x" })));
  const listed = [];
  const paging = { client: s3, pageSize: 2 };
  for await (const page of paginateListObjectsV2(paging, { Bucket, Prefix: "list/" })) {
    listed.push(...page.Contents.map((entry) => entry.Key));
  }
  assert.deepEqual(listed, keys);
  await s3.deleteObjects({ Bucket, Delete: { Objects: keys.map((Key) => ({ Key })) } });
  assert.equal((await s3.listObjectsV2({ Bucket, Prefix: "list/" })).KeyCount, 0);
});

test("presigned URLs and forms work with fetch", async () => {
  const name = { Bucket, Key: "shared" };
  const putUrl = await getSignedUrl(s3, new PutObjectCommand(name));
  const put = await fetch(putUrl, { method: "PUT", body: "one" });
  assert.equal(put.status, 200);
  const getUrl = await getSignedUrl(s3, new GetObjectCommand(name));
  assert.equal(await (await fetch(getUrl)).text(), "one");

  const Conditions = [["content-length-range", 1, 3]];
  const { url, fields } = await createPresignedPost(s3, { ...name, Conditions });
  for (const [text, status] of [["two", 204], ["too long", 400]]) {
    const body = new FormData();
    Object.entries(fields).forEach(([field, value]) => body.append(field, value));
    body.append("file", new Blob([text]));
    assert.equal((await fetch(url, { method: "POST", body })).status, status);
  }
  assert.equal(String(await read("shared")), "two");
});

test("errors have their names", async () => {
  await assert.rejects(read("missing"), { name: "NoSuchKey" });
  await assert.rejects(s3.headObject({ Bucket, Key: "missing" }), { name: "NotFound" });
  const once = { Bucket, Key: "lock", Body: "x", IfNoneMatch: "*" };
  await s3.putObject(once);
  await assert.rejects(s3.putObject(once), { name: "PreconditionFailed" });
});

test("a deleted object is restored from its version", async () => {
  await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Enabled" } });
  const { VersionId } = await s3.putObject({ Bucket, Key: "doc", Body: "kept" });
  assert.equal((await s3.deleteObject({ Bucket, Key: "doc" })).DeleteMarker, true);
  await s3.copyObject({ Bucket, Key: "doc", CopySource: `${Bucket}/doc?versionId=${VersionId}` });
  assert.equal(String(await read("doc")), "kept");
  const { Versions, DeleteMarkers } = await s3.listObjectVersions({ Bucket, Prefix: "doc" });
  assert.deepEqual([Versions.length, DeleteMarkers.length], [2, 1]);
});
