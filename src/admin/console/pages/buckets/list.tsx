// The buckets that the session can see.

import { Action } from '../../ui/action';
import { ask } from '../../ui/dialog';
import { Field, tidy } from '../../ui/fields';
import { countOf, formatCount, formatDate, formatSize } from '../../ui/format';
import { Card, type Column, Name, Table, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { go, Link, type Place } from '../../ui/place';
import './buckets.css';
import { PublicMark } from '../../ui/public-mark';
import { type Bucket, type Details, isRoot, listBuckets } from './catalog';
import { askToCreate } from './create';
import { askToDelete } from './delete';
import { QuotaUse } from './quota';

const REFRESH_MS = 15_000;
/** A store may have 10,000 buckets, which would make the page slow. */
const ROWS_MAX = 200;
const SEARCH_FROM = 10;

function detail(heading: string, cell: Column<Details>['cell'], kind?: 'number'): Column<Bucket> {
  return { heading, kind, cell: ({ details }) => details && cell(details) };
}

function Grants({ grants }: Details) {
  const lines = Object.entries(grants).map(([user, access]) => `${user}: ${access}`);
  return lines.length ? <Name>{lines.join(', ')}</Name> : null;
}

function Size({ logical_bytes, old_versions }: Details) {
  return (
    <>
      {formatSize(logical_bytes)}
      {old_versions > 0 && <span class="faint bucket-remark"> with old versions</span>}
    </>
  );
}

const NAME: Column<Bucket> = {
  heading: 'Name',
  cell: (bucket) => (
    <>
      <Link to={{ page: 'bucket', bucket: bucket.name }}>
        <Name>{bucket.name}</Name>
      </Link>
      <PublicMark on={bucket} />
    </>
  ),
};

const ROOT_COLUMNS: Column<Bucket>[] = [
  NAME,
  detail('Owner', ({ owner }) => <Name>{owner}</Name>),
  detail('Objects', ({ objects }) => formatCount(objects), 'number'),
  detail('Size', (details) => <Size {...details} />, 'number'),
  detail('Quota', (details) => <QuotaUse {...details} />, 'number'),
  detail('Grants', (details) => <Grants {...details} />),
  {
    heading: '',
    kind: 'actions',
    cell: ({ name }) => (
      <Action tone="danger" label={`Delete ${name}`} run={() => askToDelete(name)}>
        Delete
      </Action>
    ),
  },
];

const USER_COLUMNS: Column<Bucket>[] = [
  NAME,
  { heading: 'Created', cell: ({ created }) => created && formatDate(created) },
];

async function askToOpen() {
  const answer = await ask({
    title: 'Open a bucket by its name',
    content: (
      <Field
        label="Name"
        name="bucket"
        required
        hint="A policy can let you into a bucket that is not in your list."
      />
    ),
    verb: 'Open',
    act: ({ bucket }) => tidy(bucket),
  });
  if (answer) {
    go({ page: 'bucket', bucket: answer.value });
  }
}

function BucketList({ buckets, place }: { buckets: Bucket[]; place: Place }) {
  const search = place.search ?? '';
  const found = buckets.filter(({ name }) => name.includes(tidy(search).toLowerCase()));
  const none = isRoot() ? 'There are no buckets yet.' : 'No bucket is listed for you.';
  return (
    <Card>
      {(buckets.length >= SEARCH_FROM || search) && (
        <Field
          label="Find a bucket"
          name="search"
          type="search"
          value={search}
          onInput={({ currentTarget }) =>
            go({ page: 'buckets', search: currentTarget.value }, { replace: true })
          }
        />
      )}
      <Table
        columns={isRoot() ? ROOT_COLUMNS : USER_COLUMNS}
        items={found.slice(0, ROWS_MAX)}
        keyOf={({ name }) => name}
        empty={search ? 'No name contains that.' : none}
      />
      {found.length > 0 && (
        <p class="faint">
          {countOf(found.length, 'bucket')}
          {found.length > ROWS_MAX && `, of which the first ${ROWS_MAX} are shown`}
        </p>
      )}
    </Card>
  );
}

export function BucketsPage({ place }: { place: Place }) {
  const buckets = useLoad(listBuckets, [], REFRESH_MS);
  return (
    <>
      <Title text="Buckets">
        {!isRoot() && <Action run={askToOpen}>Open by name</Action>}
        <Action tone="primary" run={askToCreate}>
          New bucket
        </Action>
      </Title>
      <Loaded from={buckets}>{(value) => <BucketList buckets={value} place={place} />}</Loaded>
    </>
  );
}
