// Brings deleted objects back, by removing the delete markers that hide them.

import { countOf } from '../../ui/format';
import { askAboutBatch } from './ask-batch';
import type { Doomed } from './batch';
import { type Cursor, type Entry, listVersions } from './listing';

const SCANNED_VERSIONS_MAX = 500_000;

/** Finds the markers above each deleted key's newest version. A key with no version has none. */
async function hidingMarkers(bucket: string, chosen: Pick<Entry, 'key' | 'kind'>) {
  const found: Doomed[] = [];
  let above: Doomed[] = [];
  let from: Cursor | undefined = {};
  let scanned = 0;
  while (from && scanned < SCANNED_VERSIONS_MAX) {
    const page = await listVersions(bucket, chosen.key, from);
    for (const { key, kind, versionId, isLatest } of page.entries) {
      if (chosen.kind !== 'folder' && key !== chosen.key) {
        return { found, isWhole: true };
      }
      above = isLatest ? [] : above;
      if (kind === 'object') {
        found.push(...above.splice(0));
      } else if (versionId && (isLatest || above.length > 0)) {
        above.push({ key, versionId });
      }
    }
    scanned += page.entries.length;
    from = page.next;
  }
  return { found, isWhole: !from };
}

export async function askToBringBack(bucket: string, chosen: Pick<Entry, 'key' | 'kind'>) {
  const { found, isWhole } = await hidingMarkers(bucket, chosen);
  const limit = `Only the first ${countOf(SCANNED_VERSIONS_MAX, 'version')} were searched.`;
  if (found.length === 0) {
    throw new Error(`Nothing deleted there has a version to bring back. ${isWhole ? '' : limit}`);
  }
  await askAboutBatch({
    bucket,
    doomed: found,
    title: `Bring back ${countOf(new Set(found.map(({ key }) => key)).size, 'object')}?`,
    content: (
      <>
        {!isWhole && <p class="warn">{limit}</p>}
        <p>Each returns as its newest version, however long ago it was deleted.</p>
      </>
    ),
    verb: 'Bring back',
    participle: 'brought back',
  });
}
