// The buckets that the session can see. Root asks the admin commands, and a user asks S3.

import { adminGet } from '../../api/admin';
import { pathOf, s3Document } from '../../api/s3';
import { session } from '../../api/session';
import type { Query } from '../../api/signer';
import { hasCode } from '../../api/transport';
import { childOf, childrenOf, textOf } from '../../api/xml';

/** A row of `talus admin bucket list`. */
export interface Details {
  name: string;
  owner: string;
  objects: number;
  old_versions: number;
  logical_bytes: number;
  upload_bytes: number;
  public: boolean;
  grants: Record<string, string>;
  quota_bytes: number | null;
}

export interface Bucket {
  name: string;
  /** It is undefined if the user may not know. */
  isPublic?: boolean;
  created?: string;
  /** Only root has these. */
  details?: Details;
}

export function isRoot(): boolean {
  return session.get()?.isRoot ?? false;
}

/** Gives undefined in place of a refusal with one of these codes. */
export async function unless<T>(request: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasCode(error, ...codes)) {
      return undefined;
    }
    throw error;
  }
}

async function listForRoot(query?: Query): Promise<Bucket[]> {
  const { buckets } = await adminGet<{ buckets: Details[] }>('buckets', query);
  return buckets.map((details) => ({ name: details.name, isPublic: details.public, details }));
}

/** One page holds as many buckets as a store can have. */
async function listForUser(query?: Query): Promise<Bucket[]> {
  const root = await unless(s3Document({ method: 'GET', path: '/', query }), 'AccessDenied');
  return childrenOf(childOf(root, 'Buckets'), 'Bucket').map((each) => ({
    name: textOf(each, 'Name'),
    isPublic: textOf(each, 'IsPublic') === 'true',
    created: textOf(each, 'CreationDate'),
  }));
}

export function listBuckets(): Promise<Bucket[]> {
  return isRoot() ? listForRoot() : listForUser();
}

/** Gives undefined unless the session's list has the bucket. */
export async function findListed(name: string): Promise<Bucket | undefined> {
  const found = isRoot()
    ? await unless(listForRoot({ bucket: name }), 'NoSuchBucket')
    : await listForUser({ prefix: name, 'max-buckets': 1 });
  return found?.find((each) => each.name === name);
}

/** Gives null if there is none. A policy can let a user into a bucket that its list lacks. */
export async function loadBucket(name: string): Promise<Bucket | null> {
  const listed = await findListed(name);
  if (listed || isRoot() || !name) {
    return listed ?? null;
  }
  const request = s3Document({ method: 'GET', path: pathOf(name), query: { policyStatus: '' } });
  const bucket = unless(request, 'AccessDenied').then((status) => ({
    name,
    isPublic: status && textOf(status, 'IsPublic') === 'true',
  }));
  return (await unless(bucket, 'NoSuchBucket', 'InvalidBucketName')) ?? null;
}
