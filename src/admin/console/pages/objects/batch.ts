// Deletes many objects or markers, and names each that stays.

import { pathOf, s3, s3Document } from '../../api/s3';
import { hasCode, messageOf, Refusal } from '../../api/transport';
import { childrenOf, textOf, writeXml } from '../../api/xml';
import { requestFor } from './object';

const BATCH_KEYS = 1000;
const BATCH_SILENCE_MS = 120_000;

/** With an ETag, it is deleted only if it still has that. A version without one is a marker. */
export interface Doomed {
  key: string;
  etag?: string;
  versionId?: string;
}

export interface Failure {
  key: string;
  reason: string;
}

function fitsXml({ key }: Doomed): boolean {
  return Array.from(key).every((letter) => letter >= ' ' && !'\ufffe\uffff'.includes(letter));
}

/** An object can take the id "null" from a marker, and a batch has no condition against that. */
function isNullMarker({ etag, versionId }: Doomed): boolean {
  return versionId === 'null' && !etag;
}

function fitsBatch(doomed: Doomed): boolean {
  return fitsXml(doomed) && !isNullMarker(doomed);
}

function conditionOf(doomed: Doomed): Record<string, string> {
  if (isNullMarker(doomed)) {
    return { 'if-none-match': '*' };
  }
  return doomed.etag ? { 'if-match': doomed.etag } : {};
}

/** What somebody else has deleted meanwhile is no failure. */
function failuresOf(key: string, error: unknown): Failure[] {
  if (hasCode(error, 'NoSuchKey')) {
    return [];
  }
  const hasChanged = hasCode(error, 'PreconditionFailed');
  return [{ key, reason: hasChanged ? 'It has changed since it was shown.' : messageOf(error) }];
}

export async function deleteAlone(bucket: string, doomed: Doomed): Promise<Failure[]> {
  const { key, versionId } = doomed;
  const headers = conditionOf(doomed);
  try {
    await s3({ method: 'DELETE', ...requestFor({ bucket, key, versionId }), headers });
    return [];
  } catch (error) {
    if (hasCode(error, 'PreconditionFailed', 'NoSuchKey', 'AccessDenied')) {
      return failuresOf(key, error);
    }
    throw error;
  }
}

async function deleteTogether(bucket: string, batch: Doomed[]): Promise<Failure[]> {
  const entries = batch.map((each) => ({
    Key: each.key,
    VersionId: each.versionId,
    ETag: each.etag,
  }));
  const body = writeXml('Delete', { Quiet: true, Object: entries });
  const request = { method: 'POST', path: pathOf(bucket), query: { delete: '' }, body };
  try {
    const answer = await s3Document(request, { silenceMs: BATCH_SILENCE_MS });
    return childrenOf(answer, 'Error').flatMap((each) =>
      failuresOf(textOf(each, 'Key'), new Refusal(textOf(each, 'Code'), textOf(each, 'Message'))),
    );
  } catch (error) {
    if (hasCode(error, 'AccessDenied')) {
      return batch.flatMap(({ key }) => failuresOf(key, error));
    }
    throw error;
  }
}

/** It throws if a whole request fails. Calling it again then is safe, given the conditions. */
export async function deleteAll(
  bucket: string,
  doomed: Doomed[],
  onProgress: (done: number) => void,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (let start = 0; start < doomed.length; start += BATCH_KEYS) {
    onProgress(start);
    const batch = doomed.slice(start, start + BATCH_KEYS);
    const plain = batch.filter(fitsBatch);
    if (plain.length > 0) {
      failures.push(...(await deleteTogether(bucket, plain)));
    }
    for (const each of batch.filter((one) => !fitsBatch(one))) {
      failures.push(...(await deleteAlone(bucket, each)));
    }
  }
  return failures;
}
