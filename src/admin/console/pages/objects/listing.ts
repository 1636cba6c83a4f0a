// Lists a bucket's objects and versions.

import { pathOf, s3Document } from '../../api/s3';
import type { Query } from '../../api/signer';
import { hasCode } from '../../api/transport';
import { childrenOf, textOf } from '../../api/xml';

const PAGE_ENTRIES = 200;
const SCAN_PAGE_ENTRIES = 1000;
const WALK_PAGES_MAX = 500;
const STEPS_BACK_MAX = 1000;

export interface Entry {
  key: string;
  /** A marker is a delete marker. */
  kind: 'folder' | 'object' | 'marker';
  size: number;
  modified: string;
  etag: string;
  /** Whether its own ACL is public. */
  isPublic?: boolean;
  /** These two are set only in a listing of versions. */
  versionId?: string;
  isLatest?: boolean;
}

export interface Cursor {
  key?: string;
  versionId?: string;
}

export interface Page {
  entries: Entry[];
  next?: Cursor;
}

/** What the browser shows of one folder. */
export interface View {
  bucket: string;
  prefix: string;
  withDeleted: boolean;
}

const KINDS = new Map<string, Entry['kind']>([
  ['CommonPrefixes', 'folder'],
  ['Contents', 'object'],
  ['Version', 'object'],
  ['DeleteMarker', 'marker'],
]);

/** Keys are escaped in the answer, since XML cannot hold every character. */
function keyIn(parent: Element, name: string): string {
  return decodeURIComponent(textOf(parent, name).replace(/\+/g, ' '));
}

function entriesOf(root: Element): Entry[] {
  return Array.from(root.children).flatMap((element) => {
    const kind = KINDS.get(element.localName);
    if (!kind) {
      return [];
    }
    return {
      key: keyIn(element, kind === 'folder' ? 'Prefix' : 'Key'),
      kind,
      size: Number(textOf(element, 'Size')),
      modified: textOf(element, 'LastModified'),
      etag: textOf(element, 'ETag'),
      isPublic: textOf(element, 'IsPublic') === 'true',
      versionId: textOf(element, 'VersionId') || undefined,
      isLatest: textOf(element, 'IsLatest') === 'true',
    };
  });
}

async function list(bucket: string, query: Query): Promise<Page> {
  const path = pathOf(bucket);
  const root = await s3Document({
    method: 'GET',
    path,
    query: { ...query, 'encoding-type': 'url' },
  });
  const entries = entriesOf(root);
  if (textOf(root, 'IsTruncated') !== 'true') {
    return { entries };
  }
  const key = keyIn(root, 'NextKeyMarker') || keyIn(root, 'NextMarker') || entries.at(-1)?.key;
  return { entries, next: { key, versionId: textOf(root, 'NextVersionIdMarker') || undefined } };
}

/** Lists what is current, at any depth. */
export function listObjects(bucket: string, prefix: string, from: Cursor): Promise<Page> {
  return list(bucket, { prefix, marker: from.key, 'max-keys': SCAN_PAGE_ENTRIES });
}

/** Lists versions and markers at any depth, each key's newest first. */
export function listVersions(
  bucket: string,
  prefix: string,
  from: Cursor,
  count = SCAN_PAGE_ENTRIES,
): Promise<Page> {
  const markers = { 'key-marker': from.key, 'version-id-marker': from.versionId };
  return list(bucket, { versions: '', prefix, ...markers, 'max-keys': count });
}

/** A key sorts before all others that start with it, so its versions come first. */
export async function listVersionsOf(bucket: string, key: string, before?: string): Promise<Page> {
  const from = before ? { key, versionId: before } : {};
  const page = await listVersions(bucket, key, from, PAGE_ENTRIES);
  const entries = page.entries.filter((entry) => entry.key === key);
  return { entries, next: page.next?.key === key ? page.next : undefined };
}

/** Where the page before each visited page starts, since S3 lists only forwards. */
const stepsBack = new Map<string, string>();

function nameOfStep(view: View, after: string): string {
  return JSON.stringify([view, after]);
}

/** One page of a folder: its folders, and then its objects. */
export async function listFolder(view: View, after: string): Promise<Page> {
  const query = { prefix: view.prefix, delimiter: '/', 'max-keys': PAGE_ENTRIES };
  const start = after || undefined;
  const own = view.withDeleted ? { versions: '', 'key-marker': start } : { marker: start };
  const { entries, next } = await list(view.bucket, { ...query, ...own });
  if (stepsBack.size >= STEPS_BACK_MAX) {
    stepsBack.clear();
  }
  if (next?.key) {
    stepsBack.set(nameOfStep(view, next.key), after);
  }
  const folders = entries.filter((entry) => entry.kind === 'folder');
  const others = entries.filter((entry) => entry.kind !== 'folder');
  const current = others.filter((entry) => !view.withDeleted || entry.isLatest);
  return { entries: [...folders, ...current], next };
}

/** S3 sorts by the bytes of UTF-8, and JavaScript by those of UTF-16. */
function sortsBefore(one: string, other: string): boolean {
  const asBytes = (key: string) => String.fromCharCode(...new TextEncoder().encode(key));
  return asBytes(one) < asBytes(other);
}

/** After a reload this walks from the first page. If that is too far, it gives the first page. */
export async function pageBefore(view: View, after: string): Promise<string> {
  const known = stepsBack.get(nameOfStep(view, after));
  if (known !== undefined) {
    return known;
  }
  let start = '';
  for (let walked = 0; walked < WALK_PAGES_MAX; walked++) {
    const { next } = await listFolder(view, start);
    if (!next?.key || !sortsBefore(next.key, after)) {
      return start;
    }
    start = next.key;
  }
  return '';
}

/** It is unknown to a user who may not ask. */
export type Versioning = 'Enabled' | 'Suspended' | 'Off' | 'Unknown';

export async function loadVersioning(bucket: string): Promise<Versioning> {
  try {
    const root = await s3Document({
      method: 'GET',
      path: pathOf(bucket),
      query: { versioning: '' },
    });
    const status = childrenOf(root, 'Status')[0]?.textContent;
    return status === 'Enabled' || status === 'Suspended' ? status : 'Off';
  } catch (error) {
    if (hasCode(error, 'AccessDenied')) {
      return 'Unknown';
    }
    throw error;
  }
}
