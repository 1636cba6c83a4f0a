// One object: its facts, its preview and its versions.

import { s3Document } from '../../api/s3';
import { hasCode, type Reply } from '../../api/transport';
import { childOf, childrenOf, textOf } from '../../api/xml';
import { Action } from '../../ui/action';
import { countOf, formatDate, formatSize } from '../../ui/format';
import { Card, Facts } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { Link, type Place } from '../../ui/place';
import { PublicMark } from '../../ui/public-mark';
import { Crumbs } from './crumbs';
import { askToDelete } from './delete';
import { download, folderOf, inspect, requestFor, type Target } from './object';
import { Preview } from './preview';
import { askToShare } from './share';
import { Versions } from './versions';

const METADATA_PREFIX = 'x-amz-meta-';

type Fact = [string, string | null];

async function loadTags(target: Target): Promise<Fact[]> {
  const { path, query } = requestFor(target);
  const root = await s3Document({ method: 'GET', path, query: { ...query, tagging: '' } });
  const tags = childrenOf(childOf(root, 'TagSet'), 'Tag');
  return tags.map((tag) => [`Tag ${textOf(tag, 'Key')}`, textOf(tag, 'Value') || '(empty)']);
}

function factsOf(head: Reply, size: number): Fact[] {
  const lockedUntil = head.header('x-amz-object-lock-retain-until-date');
  const lockMode = head.header('x-amz-object-lock-mode');
  const metadata = head.headerNames().filter((name) => name.startsWith(METADATA_PREFIX));
  return [
    ['Size', size < 1024 ? formatSize(size) : `${formatSize(size)} (${countOf(size, 'byte')})`],
    ['Modified', formatDate(head.header('last-modified') ?? '')],
    ['Type', head.header('x-talus-content-type')],
    ['ETag', head.header('etag')],
    ['Version', head.header('x-amz-version-id')],
    ['Encryption', head.header('x-amz-server-side-encryption')],
    ['Storage class', head.header('x-amz-storage-class')],
    ['Retention', lockedUntil && `${lockMode} until ${formatDate(lockedUntil)}`],
    ['Legal hold', head.header('x-amz-object-lock-legal-hold')],
    ['Replication', head.header('x-amz-replication-status')],
    ...metadata.map((name): Fact => [name, head.header(name)]),
  ];
}

/** Gives null for a key that has no current object, since it may still have versions. */
async function loadDetails(target: Target) {
  try {
    const head = await inspect(target);
    // The count is sent only to those who may read the tags.
    const tags = Number(head.header('x-amz-tagging-count')) ? await loadTags(target) : [];
    const size = Number(head.header('content-length'));
    return {
      size,
      etag: head.header('etag') ?? '',
      isPublic: head.header('x-talus-public') === 'true',
      facts: [...factsOf(head, size), ...tags],
    };
  } catch (error) {
    if (hasCode(error, 'NoSuchKey', 'NoSuchVersion')) {
      return null;
    }
    throw error;
  }
}

function Buttons({ target, size, etag }: { target: Target; size: number; etag: string }) {
  const shown = { key: target.key, kind: 'object', size, etag } as const;
  return (
    <div class="row">
      <Action run={() => download(target)}>Download</Action>
      <Action run={() => askToShare(target)}>Share</Action>
      {!target.versionId && (
        <Action tone="danger" run={() => askToDelete(target.bucket, [shown])}>
          Delete
        </Action>
      )}
    </div>
  );
}

export function Details({ target, place }: { target: Target; place: Place }) {
  const loading = useLoad(() => loadDetails(target), [target]);
  const folder = folderOf(target.key);
  return (
    <>
      <Crumbs place={place} folder={folder} />
      <h2 class="name">
        {target.key.slice(folder.length) || target.key}
        <PublicMark on={loading.value} />
      </h2>
      {target.versionId && (
        <p>
          This is one version. <Link to={{ ...place, version: '' }}>Show the current object</Link>
        </p>
      )}
      <Loaded from={loading}>
        {(details) =>
          details ? (
            <>
              <Card>
                <Buttons target={target} size={details.size} etag={details.etag} />
                <Facts facts={details.facts} />
              </Card>
              <Card title="Preview">
                <Preview target={target} size={details.size} etag={details.etag} />
              </Card>
            </>
          ) : (
            <p>It does not exist, or has been deleted.</p>
          )
        }
      </Loaded>
      <Versions target={target} place={place} />
    </>
  );
}
