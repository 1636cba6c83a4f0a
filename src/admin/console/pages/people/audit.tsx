// Searches the audit trail. The search and its page are in the address.

import { adminPost } from '../../api/admin';
import { show } from '../../ui/dialog';
import { Field, tidy } from '../../ui/fields';
import { Card, Facts, Name, Table, Title } from '../../ui/layout';
import { Loaded, reloadAll, useLoad } from '../../ui/load';
import { addressOf, go, Link, type Place } from '../../ui/place';

const PAGE_ENTRIES = 50;
/** Each request reads up to 100,000 entries, and may find none of them. */
const REQUESTS_MAX = 20;
const FILTERS = [
  { name: 'user', label: 'Made by user' },
  { name: 'access_key', label: 'With access key' },
  { name: 'bucket', label: 'Bucket' },
  { name: 'prefix', label: 'Object’s key starts with' },
  { name: 'match', label: 'Text in any field' },
  { name: 'since', label: 'From', type: 'datetime-local' },
  { name: 'until', label: 'Before', type: 'datetime-local' },
] as const;

interface Entry extends Record<string, string | number | null> {
  id: string;
  time: string;
}

interface Page {
  entries: Entry[];
  cursor: string | null;
}

async function search(place: Place): Promise<Page> {
  const { user, access_key, bucket, prefix, match, since, until } = place;
  const [since_ms, until_ms] = [since, until].map((time) => (time ? Date.parse(time) : undefined));
  const query = { user, access_key, bucket, prefix, match, since_ms, until_ms };
  const entries: Entry[] = [];
  let cursor = place.cursor;
  for (let requests = 0; requests < REQUESTS_MAX; requests++) {
    const limit = PAGE_ENTRIES - entries.length;
    const page = await adminPost<Page>('audit/search', { ...query, cursor, limit });
    entries.push(...page.entries);
    cursor = page.cursor ?? undefined;
    if (!cursor || entries.length >= PAGE_ENTRIES) {
      break;
    }
  }
  return { entries, cursor: cursor ?? null };
}

function SearchForm({ place }: { place: Place }) {
  const submit = (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const wanted: Place = { page: 'people', tab: 'audit' };
    for (const [name, value] of new FormData(event.currentTarget)) {
      // An object's key may begin or end with a space.
      wanted[name] = name === 'prefix' ? String(value) : tidy(String(value));
    }
    if (addressOf(wanted) === addressOf(place)) {
      reloadAll();
    } else {
      go(wanted);
    }
  };
  return (
    <form class="card audit-form" key={addressOf(place)} onSubmit={submit}>
      {FILTERS.map((filter) => (
        <Field key={filter.name} {...filter} defaultValue={place[filter.name] ?? ''} />
      ))}
      <button type="submit" class="primary">
        Search
      </button>
    </form>
  );
}

function timeOf({ time }: Entry): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** Each part is isolated, so that no user's text can reorder or imitate the part beside it. */
function Change({ entry: { bucket, key, effect, detail } }: { entry: Entry }) {
  return (
    <>
      {bucket && <Name>{key ? `${bucket}/${key}` : bucket}</Name>}{' '}
      {effect && <span class="badge faint">{effect}</span>}
      {detail && <div class="name faint">{detail}</div>}
    </>
  );
}

function Details({ entry }: { entry: Entry }) {
  const open = () => show('An entry of the trail', <Facts facts={Object.entries(entry)} />);
  return (
    <button type="button" aria-label={`Details of ${entry.operation}`} onClick={open}>
      Details
    </button>
  );
}

export function AuditTrail({ place }: { place: Place }) {
  const loading = useLoad(() => search(place), [place]);
  return (
    <>
      <Title text="Audit trail" />
      <SearchForm place={place} />
      <Loaded from={loading}>
        {({ entries, cursor }) => (
          <Card>
            <Table
              items={entries}
              keyOf={({ id }) => id}
              empty={cursor ? 'Nothing matches so far. Older entries may.' : 'Nothing matches.'}
              columns={[
                { heading: 'Time', cell: timeOf },
                {
                  heading: 'By',
                  cell: ({ user, session }) => (
                    <>
                      <Name>{user ?? (session ? '' : 'anonymous')}</Name>
                      {session && <div class="name faint">via {session}</div>}
                    </>
                  ),
                },
                { heading: 'Operation', cell: ({ operation }) => operation },
                { heading: 'Change', cell: (entry) => <Change entry={entry} /> },
                { heading: '', kind: 'actions', cell: (entry) => <Details entry={entry} /> },
              ]}
            />
            <nav class="tabs" aria-label="Pages of the trail">
              {place.cursor && <Link to={{ ...place, cursor: '' }}>Newest</Link>}
              {cursor && <Link to={{ ...place, cursor }}>Older</Link>}
            </nav>
          </Card>
        )}
      </Loaded>
    </>
  );
}
