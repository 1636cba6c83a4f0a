// One page of a folder's entries, and the way to the pages around it.

import { useEffect, useState } from 'preact/hooks';
import { adminGet } from '../../api/admin';
import { session } from '../../api/session';
import { escapeUri } from '../../api/signer';
import { hasCode, messageOf } from '../../api/transport';
import { Action } from '../../ui/action';
import { countOf, formatDate, formatSize } from '../../ui/format';
import { Badge, Card, type Column, Name, Table } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { showProblem } from '../../ui/notice';
import { go, Link, type Place } from '../../ui/place';
import { PublicMark } from '../../ui/public-mark';
import { placeOfFolder } from './crumbs';
import { askToDelete } from './delete';
import { type Entry, listFolder, type Page, pageBefore, type View } from './listing';
import { download } from './object';
import { askToShare } from './share';
import { askToBringBack } from './undelete';

interface Sum {
  objects: number;
  bytes: number;
}

interface Props {
  view: View;
  folder: string;
  place: Place;
}

/** By the folders' full names. They are missing for users, and where the tree is too deep. */
async function loadSums(bucket: string, folder: string, first?: string) {
  if (!session.get()?.isRoot) {
    return new Map<string, Sum>();
  }
  const path = `du/${escapeUri(`${bucket}/${folder}`)}`;
  const from = first?.slice(folder.length);
  const report = await adminGet<Sum & { folders: (Sum & { name: string })[] }>(path, { from });
  const inner = report.folders.map((each) => [folder + each.name, each] as const);
  return new Map<string, Sum>([[folder, report], ...inner]);
}

function describeSum(sum?: Sum): string {
  return sum ? `${formatSize(sum.bytes)} in ${countOf(sum.objects, 'object')}` : '';
}

function EntryActions({ view, entry }: { view: View; entry: Entry }) {
  const { bucket } = view;
  const target = { bucket, key: entry.key };
  const action = (words: string, run: () => unknown, tone?: 'danger') => (
    <Action label={`${words} ${entry.key}`} run={run} tone={tone}>
      {words}
    </Action>
  );
  const mayHide = view.withDeleted && entry.kind !== 'object';
  return (
    <>
      {entry.kind === 'object' && action('Download', () => download(target))}
      {entry.kind === 'object' && action('Share', () => askToShare(target))}
      {mayHide && action('Bring back', () => askToBringBack(bucket, entry))}
      {entry.kind !== 'marker' && action('Delete', () => askToDelete(bucket, [entry]), 'danger')}
    </>
  );
}

function EntryLink({ entry, folder, place }: { entry: Entry; folder: string; place: Place }) {
  const to =
    entry.kind === 'folder' ? placeOfFolder(place, entry.key) : { ...place, key: entry.key };
  return (
    <span>
      <Link to={to}>
        <Name>{entry.key.slice(folder.length) || '(the object with this folder’s name)'}</Name>
      </Link>{' '}
      {entry.kind === 'marker' && <Badge tone="faint">Deleted</Badge>}
      <PublicMark on={entry} />
    </span>
  );
}

function Pages({ view, place, page }: Omit<Props, 'folder'> & { page: Page }) {
  const { after } = place;
  if (!after && !page.next) {
    return null;
  }
  const goBack = async () => go({ ...place, after: await pageBefore(view, after ?? '') });
  return (
    <nav class="row" aria-label="Pages of this folder">
      <button type="button" disabled={!after} onClick={() => go({ ...place, after: '' })}>
        First page
      </button>
      <Action disabled={!after} run={goBack}>
        Previous page
      </Action>
      <button
        type="button"
        disabled={!page.next}
        onClick={() => go({ ...place, after: page.next?.key })}
      >
        Next page
      </button>
    </nav>
  );
}

function Listed({ view, folder, place, page }: Props & { page: Page }) {
  const [ticked, setTicked] = useState<string[]>([]);
  const first = page.entries.find((entry) => entry.kind === 'folder')?.key;
  const sums = useLoad(() => loadSums(view.bucket, folder, first), [view.bucket, folder, first]);
  // The empty object that keeps a folder in being is deleted with the folder.
  const entries = page.entries.filter((entry) => entry.key !== folder || entry.size > 0);
  const present = entries.filter((entry) => entry.kind !== 'marker');
  const chosen = present.filter((entry) => ticked.includes(entry.key));
  const tick = (key: string, isOn: boolean) =>
    setTicked([
      ...chosen.map((entry) => entry.key).filter((each) => each !== key),
      ...(isOn ? [key] : []),
    ]);
  const nameOf = (entry: Entry) => (
    <div class="entry">
      <input
        type="checkbox"
        aria-label={`Select ${entry.key}`}
        disabled={entry.kind === 'marker'}
        checked={chosen.includes(entry)}
        onChange={(event) => tick(entry.key, event.currentTarget.checked)}
      />
      <EntryLink entry={entry} folder={folder} place={place} />
    </div>
  );
  const sizeOf = ({ kind, key, size }: Entry) =>
    (kind === 'object' ? formatSize(size) : describeSum(sums.value?.get(key))) || null;
  const columns: Column<Entry>[] = [
    { heading: 'Name', cell: nameOf },
    { heading: 'Size', cell: sizeOf, kind: 'number' },
    {
      heading: 'Modified',
      cell: (entry) => (entry.modified ? formatDate(entry.modified) : null),
      kind: 'number',
    },
    { heading: '', cell: (entry) => <EntryActions view={view} entry={entry} />, kind: 'actions' },
  ];
  const total = describeSum(sums.value?.get(folder));
  return (
    <Card>
      {present.length > 0 && (
        <div class="row">
          <label class="check">
            <input
              type="checkbox"
              name="all"
              checked={chosen.length === present.length}
              onChange={({ currentTarget }) =>
                setTicked(currentTarget.checked ? present.map((entry) => entry.key) : [])
              }
            />
            Select this page
          </label>
          <Action
            tone="danger"
            disabled={chosen.length === 0}
            run={() => askToDelete(view.bucket, chosen)}
          >
            Delete selected
          </Action>
          {total && <span class="faint">This folder holds {total}, without older versions.</span>}
        </div>
      )}
      <Table
        columns={columns}
        items={entries}
        keyOf={(entry) => `${entry.kind} ${entry.key}`}
        empty={place.search ? 'No name here starts with that.' : 'There is nothing here.'}
      />
      <Pages view={view} place={place} page={page} />
    </Card>
  );
}

export function Entries({ view, folder, place }: Props) {
  const after = place.after ?? '';
  const loading = useLoad(() => listFolder(view, after), [view, after]);
  const isPastTheEnd = after !== '' && loading.value?.entries.length === 0;
  useEffect(() => {
    let isWanted = isPastTheEnd;
    if (isWanted) {
      pageBefore(view, after).then(
        (before) => isWanted && go({ ...place, after: before }, { replace: true }),
        (error: unknown) => showProblem(messageOf(error)),
      );
    }
    return () => {
      isWanted = false;
    };
  }, [isPastTheEnd, after]);
  if (hasCode(loading.error, 'AccessDenied')) {
    return (
      <p class="problem" role="alert">
        You may not list {view.withDeleted ? 'the versions in ' : ''}this folder. To open one that
        you may, search for its name with a / at the end. You may still be allowed to upload here.
      </p>
    );
  }
  return (
    <Loaded from={isPastTheEnd ? {} : loading}>
      {(page) => <Listed view={view} folder={folder} place={place} page={page} />}
    </Loaded>
  );
}
