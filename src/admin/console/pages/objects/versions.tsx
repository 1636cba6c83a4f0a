// The versions of one key: to look at, restore or delete for good.

import { pathOf, s3Document } from '../../api/s3';
import { escapeUri } from '../../api/signer';
import { hasCode } from '../../api/transport';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { formatSize } from '../../ui/format';
import { Badge, Card, type Column, Table } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { showDone } from '../../ui/notice';
import { Link, type Place } from '../../ui/place';
import { PublicMark } from '../../ui/public-mark';
import { deleteAlone } from './batch';
import { type Entry, listVersionsOf, loadVersioning } from './listing';
import { download, inspect, type Target } from './object';
import { askToBringBack } from './undelete';

/** A copy under another key of encryption moves every byte before it answers. */
const COPY_SILENCE_MS = 3_600_000;
/** A copy has these only if it is given them again. */
const CARRIED_HEADERS = [
  'x-amz-server-side-encryption',
  'x-amz-storage-class',
  'x-amz-website-redirect-location',
];

/** Versions can be seconds apart. */
function timeOf(version: Entry): string {
  const style = { dateStyle: 'medium', timeStyle: 'medium' } as const;
  return new Date(version.modified).toLocaleString(undefined, style);
}

/** Talus copies an object of any size in one call, so this needs no multipart copy. */
async function restore(target: Target): Promise<void> {
  const source = await inspect(target);
  const name = `${target.bucket}/${escapeUri(target.key)}`;
  const headers: Record<string, string> = {
    'x-amz-copy-source': `${name}?versionId=${target.versionId}`,
  };
  for (const header of CARRIED_HEADERS) {
    const value = source.header(header);
    if (value) {
      headers[header] = value;
    }
  }
  const path = pathOf(target.bucket, target.key);
  await s3Document({ method: 'PUT', path, headers }, { silenceMs: COPY_SILENCE_MS });
}

async function askToRestore(target: Target, version: Entry): Promise<void> {
  const versioning = await loadVersioning(target.bucket);
  const isSafe = versioning === 'Enabled';
  const cause =
    versioning === 'Unknown' ? 'If versioning is suspended,' : 'Versioning is suspended, so';
  const outcome = isSafe
    ? 'Every other version stays.'
    : `${cause} this destroys the version whose id is “null”.`;
  const answer = await ask({
    title: `Restore the version of ${timeOf(version)}?`,
    content: <p>A copy of it becomes the current version. {outcome}</p>,
    verb: 'Restore',
    isDangerous: !isSafe,
    act: async () => {
      if (isSafe && (await loadVersioning(target.bucket)) !== 'Enabled') {
        throw new Error('The bucket has stopped keeping versions, so nothing was restored.');
      }
      await restore(target);
    },
  });
  if (answer) {
    showDone('The version is restored.');
  }
}

function askToDestroy(target: Target, version: Entry) {
  const isMarker = version.kind === 'marker';
  const what = isMarker ? 'delete marker' : `version of ${formatSize(version.size)}`;
  const heir = version.isLatest ? ' The one before it, if there is one, becomes current.' : '';
  // Another write can take the id "null", so the condition keeps this to the version shown.
  const etag = !isMarker && version.versionId === 'null' ? version.etag : undefined;
  return askToConfirm(
    `Delete this ${what} for good?`,
    `It is from ${timeOf(version)}, and nothing can bring it back.${heir}`,
    'Delete for good',
    async () => {
      const [failure] = await deleteAlone(target.bucket, { ...target, etag });
      if (failure) {
        throw new Error(failure.reason);
      }
    },
  );
}

function VersionActions({ bucket, version }: { bucket: string; version: Entry }) {
  const target = { bucket, key: version.key, versionId: version.versionId };
  const isObject = version.kind === 'object';
  const which = `the version of ${timeOf(version)}`;
  return (
    <>
      {isObject && !version.isLatest && (
        <Action label={`Restore ${which}`} run={() => askToRestore(target, version)}>
          Restore
        </Action>
      )}
      {isObject && (
        <Action label={`Download ${which}`} run={() => download(target)}>
          Download
        </Action>
      )}
      {!isObject && version.isLatest && (
        <Action run={() => askToBringBack(bucket, version)}>Bring back</Action>
      )}
      <Action
        tone="danger"
        label={`Delete for good ${which}`}
        run={() => askToDestroy(target, version)}
      >
        Delete for good
      </Action>
    </>
  );
}

function columnsFor(bucket: string, place: Place): Column<Entry>[] {
  const idOf = ({ kind, versionId }: Entry) => {
    const id = <code>{versionId}</code>;
    return kind === 'marker' ? id : <Link to={{ ...place, version: versionId }}>{id}</Link>;
  };
  const sizeOf = ({ kind, size }: Entry) =>
    kind === 'marker' ? 'Delete marker' : formatSize(size);
  const writtenOf = (version: Entry) => (
    <>
      {timeOf(version)} {version.isLatest && <Badge tone="good">Current</Badge>}
      <PublicMark on={version} />
    </>
  );
  return [
    { heading: 'Version', cell: idOf },
    { heading: 'Written', cell: writtenOf },
    { heading: 'Size', cell: sizeOf, kind: 'number' },
    {
      heading: '',
      cell: (version) => <VersionActions bucket={bucket} version={version} />,
      kind: 'actions',
    },
  ];
}

export function Versions({ target, place }: { target: Target; place: Place }) {
  const { bucket, key } = target;
  const loading = useLoad(async () => {
    const isOff = (await loadVersioning(bucket)) === 'Off';
    return isOff ? null : listVersionsOf(bucket, key, place.before);
  }, [bucket, key, place.before]);
  if (loading.value === null) {
    return null;
  }
  if (hasCode(loading.error, 'AccessDenied')) {
    return <p class="faint">You may not list this object’s versions.</p>;
  }
  return (
    <Card title="Versions">
      <Loaded from={loading}>
        {(page) => (
          <>
            <Table
              columns={columnsFor(bucket, place)}
              items={page?.entries ?? []}
              keyOf={(version) => version.versionId ?? ''}
              empty="There are none."
            />
            {(place.before || page?.next) && (
              <div class="row">
                {place.before && <Link to={{ ...place, before: '' }}>Newest versions</Link>}
                {page?.next && (
                  <Link to={{ ...place, before: page.next.versionId }}>Older versions</Link>
                )}
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
