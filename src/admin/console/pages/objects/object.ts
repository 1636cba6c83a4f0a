// Reads one object, or one version of it.

import { pathOf, S3_PREFIX, s3 } from '../../api/s3';
import { withKeys } from '../../api/session';
import { presign } from '../../api/signer';
import { hasCode, Refusal, type Reply } from '../../api/transport';

const DOWNLOAD_LINK_SECONDS = 3600;

export interface Target {
  bucket: string;
  key: string;
  versionId?: string;
}

export function requestFor({ bucket, key, versionId }: Target) {
  return { path: pathOf(bucket, key), query: { versionId } };
}

export function folderOf(key: string): string {
  return key.slice(0, key.lastIndexOf('/') + 1);
}

function explained(error: unknown): unknown {
  if (hasCode(error, 'NoSuchKey')) {
    return new Refusal('NoSuchKey', 'This object does not exist, or has been deleted.', 404);
  }
  return error;
}

/** The refusal of a HEAD has no body, so a GET of one byte then asks for the reason. */
export async function inspect(target: Target): Promise<Reply> {
  try {
    return await s3({ method: 'HEAD', ...requestFor(target) });
  } catch (refusal) {
    if (!hasCode(refusal, 'BadAnswer')) {
      throw refusal;
    }
    const headers = { range: 'bytes=0-0' };
    await s3({ method: 'GET', ...requestFor(target), headers }).catch((error: unknown) => {
      throw explained(error);
    });
    throw refusal;
  }
}

/** The browser streams the file itself and tells the page nothing, so the page checks first. */
export async function download(target: Target): Promise<void> {
  await inspect(target);
  const signed = await withKeys((keys) =>
    presign(keys, 'console', location.host, requestFor(target), DOWNLOAD_LINK_SECONDS),
  );
  const link = document.createElement('a');
  link.href = S3_PREFIX + signed;
  link.download = target.key.split('/').pop() || target.bucket;
  link.click();
}
