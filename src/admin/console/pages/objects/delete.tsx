// Deletes objects and folders, after a question that counts them as they are now.

import { hasCode } from '../../api/transport';
import { countOf, formatCount, formatSize } from '../../ui/format';
import { askAboutBatch } from './ask-batch';
import { type Cursor, type Entry, listObjects, loadVersioning, type Versioning } from './listing';
import { inspect } from './object';

const DELETE_OBJECTS_MAX = 100_000;

const OUTCOMES: Record<Versioning, string> = {
  Off: 'The bucket keeps no versions, so what is deleted is gone for good.',
  Enabled: 'The bucket keeps versions, so this frees no space, and “Show deleted” can undo it.',
  Suspended:
    'Versioning is suspended. Only versions that were written while it was on are kept: ' +
    'the others are gone for good.',
  Unknown: 'You may not see whether the bucket keeps versions. If not, this is for good.',
};

type Chosen = Pick<Entry, 'key' | 'kind' | 'size' | 'etag'>;

/** It stops once it has more than one delete may take. */
async function objectsIn(bucket: string, chosen: Chosen[]): Promise<Chosen[]> {
  const found = chosen.filter((entry) => entry.kind === 'object');
  for (const folder of chosen.filter((entry) => entry.kind === 'folder')) {
    let from: Cursor | undefined = {};
    while (from && found.length <= DELETE_OBJECTS_MAX) {
      const page = await listObjects(bucket, folder.key, from);
      found.push(...page.entries);
      from = page.next;
    }
  }
  return found;
}

/** Comparing an ETag needs the right to read. One object stands for all, and a wrong yes is safe. */
async function mayCompare(bucket: string, { key }: Chosen): Promise<boolean> {
  return inspect({ bucket, key }).then(
    () => true,
    (error: unknown) => !hasCode(error, 'AccessDenied'),
  );
}

export async function askToDelete(bucket: string, chosen: Chosen[]): Promise<void> {
  const [found, versioning] = await Promise.all([
    objectsIn(bucket, chosen),
    loadVersioning(bucket),
  ]);
  if (!found[0]) {
    throw new Error('There is nothing left to delete there.');
  }
  const isExact = await mayCompare(bucket, found[0]);
  const objects = found.slice(0, DELETE_OBJECTS_MAX);
  const bytes = objects.reduce((sum, each) => sum + each.size, 0);
  await askAboutBatch({
    bucket,
    doomed: objects.map(({ key, etag }) => ({ key, etag: isExact ? etag : undefined })),
    title: `Delete ${countOf(objects.length, 'object')} of ${formatSize(bytes)}?`,
    content: (
      <>
        {objects.length < found.length && (
          <p class="warn">
            There are more. One delete takes the first {formatCount(DELETE_OBJECTS_MAX)}.
          </p>
        )}
        <p>{OUTCOMES[versioning]}</p>
        {isExact ? (
          <p class="faint">Whatever is added or changed from now on stays.</p>
        ) : (
          <p class="warn">
            What is added from now on stays. But since you may not read these objects, one that has
            been replaced is deleted all the same.
          </p>
        )}
      </>
    ),
    verb: 'Delete',
    participle: 'deleted',
    isDangerous: true,
    check: async () => {
      if (versioning === 'Enabled' && (await loadVersioning(bucket)) !== 'Enabled') {
        throw new Error('The bucket has stopped keeping versions, so nothing was deleted.');
      }
    },
  });
}
