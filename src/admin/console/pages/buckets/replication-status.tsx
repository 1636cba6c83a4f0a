// How far behind a bucket's copy is, and what could not be sent. Only root can see that.

import { adminGet, adminPost } from '../../api/admin';
import { loadQueues, type Queue } from '../../api/replication';
import { escapeUri } from '../../api/signer';
import { Action } from '../../ui/action';
import { countOf, formatCount, formatDate, formatDuration } from '../../ui/format';
import { Card, type Column, Facts, Name, Table } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { showDone } from '../../ui/notice';

const REFRESH_MS = 5000;
const FAILURES_SHOWN = 50;

interface Failure {
  key: string | null;
  version_id: string;
  tries: number;
  last_try: string;
  reason: string;
}

const COLUMNS: Column<Failure>[] = [
  { heading: 'Key', cell: ({ key }) => <Name>{key}</Name> },
  { heading: 'Reason', cell: ({ reason }) => <Name>{reason}</Name> },
  { heading: 'Tries', cell: ({ tries }) => formatCount(tries), kind: 'number' },
  { heading: 'Last try', cell: ({ last_try }) => formatDate(last_try) },
];

async function loadStatus(bucket: string): Promise<{ queue?: Queue; failures: Failure[] }> {
  const queue = (await loadQueues()).find((each) => each.bucket === bucket);
  if (!queue?.failed) {
    return { queue, failures: [] };
  }
  const path = `replication/failures/${escapeUri(bucket)}`;
  return { queue, ...(await adminGet<{ failures: Failure[] }>(path)) };
}

function Verdict({ trouble, failed, pending, backfilling }: Queue) {
  if (trouble) {
    return <p class="bad name">A destination takes nothing. {trouble}</p>;
  }
  if (failed) {
    return <p class="bad">{countOf(failed, 'version')} could not be sent.</p>;
  }
  if (backfilling) {
    return <p class="warn">What the bucket already held is still being queued.</p>;
  }
  return pending ? <p>Versions are being sent.</p> : <p class="good">Nothing waits to be sent.</p>;
}

function Progress({ queue, failures }: { queue: Queue; failures: Failure[] }) {
  const versions = (count: number) =>
    count > 0 && `${countOf(count, 'version')}${queue.counted_all ? '' : ' or more'}`;
  return (
    <>
      <Verdict {...queue} />
      {queue.pending + queue.failed > 0 && (
        <Facts
          facts={[
            ['Waiting', versions(queue.pending)],
            ['Lag', queue.pending > 0 && formatDuration(queue.lag_seconds)],
            ['Failed', versions(queue.failed)],
          ]}
        />
      )}
      {failures.length > 0 && (
        <Table
          columns={COLUMNS}
          items={failures.slice(0, FAILURES_SHOWN)}
          keyOf={({ key, version_id }) => `${version_id}/${key}`}
          empty=""
        />
      )}
      {failures.length > FAILURES_SHOWN && (
        <p class="faint">These are the first {FAILURES_SHOWN}.</p>
      )}
    </>
  );
}

export function StatusCard({ bucket }: { bucket: string }) {
  const status = useLoad(() => loadStatus(bucket), [bucket], REFRESH_MS);
  const retry = async () => {
    await adminPost('replication/retry', { bucket });
    showDone('What has failed is being tried again.');
  };
  return (
    <Card title="Progress" actions={<Action run={retry}>Retry now</Action>}>
      <Loaded from={status}>
        {({ queue, failures }) =>
          queue ? (
            <Progress queue={queue} failures={failures} />
          ) : (
            <p class="faint">This node has no figures yet.</p>
          )
        }
      </Loaded>
    </Card>
  );
}
