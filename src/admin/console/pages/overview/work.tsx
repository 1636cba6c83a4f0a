// The work that the store does in the background: healing, repack, imports and replication.

import { adminGet } from '../../api/admin';
import { loadQueues, type Queue } from '../../api/replication';
import { countOf, formatCount, formatDate, formatDuration, formatSize } from '../../ui/format';
import { Card, type Column, Facts, Name, Table } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { Link } from '../../ui/place';
import { REFRESH_MS, type Status } from './status';

export function Healing({ healing }: { healing: Status['healing'] }) {
  const rebuilding = healing.shards_to_rebuild_bytes + healing.packs_to_rebuild_bytes;
  const left = (bytes: number) => (bytes ? formatSize(bytes) : 'Nothing');
  return (
    <Card title="Healing">
      <Facts
        facts={[
          ['To rebuild or drain', left(rebuilding)],
          ['To balance', left(healing.shards_to_balance_bytes)],
        ]}
      />
    </Card>
  );
}

interface RepackReport {
  running: boolean;
  waiting_versions: number;
  waiting_bytes: number;
  dead_bytes: number;
}

export function Repack() {
  const repack = useLoad(() => adminGet<RepackReport>('repack'), [], REFRESH_MS);
  const waiting = (report: RepackReport) =>
    `${formatSize(report.waiting_bytes)} in ${countOf(report.waiting_versions, 'version')}`;
  return (
    <Card title="Repack">
      <Loaded from={repack}>
        {(report) => (
          <Facts
            facts={[
              ['State', report.running ? 'Running' : 'Idle'],
              ['Waiting', report.waiting_versions ? waiting(report) : 'Nothing'],
              ['Gaps in extents', report.dead_bytes > 0 && formatSize(report.dead_bytes)],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

interface Import {
  remote: string;
  state: string;
  percent: number | null;
  seconds_left: number | null;
  copied_versions: number;
  copied_bytes: number;
  problem_count: number;
  last_whole_pass: string | null;
  waiting_for: string | null;
}

function describeImport(job: Import): string {
  const remarks = [
    job.state,
    job.percent !== null && `${job.percent}%`,
    job.seconds_left !== null && `about ${formatDuration(job.seconds_left)} left`,
    job.waiting_for,
  ];
  return remarks.filter(Boolean).join(', ');
}

function Failures({ count }: { count: number }) {
  return <span class={count ? 'bad' : 'faint'}>{formatCount(count)}</span>;
}

const IMPORT_COLUMNS: Column<Import>[] = [
  { heading: 'From', cell: (job) => <Name>{job.remote}</Name> },
  { heading: 'State', cell: (job) => <Name>{describeImport(job)}</Name> },
  {
    heading: 'Whole as of',
    cell: (job) => (job.last_whole_pass ? formatDate(job.last_whole_pass) : 'Not yet'),
  },
  { heading: 'Versions', cell: (job) => formatCount(job.copied_versions), kind: 'number' },
  { heading: 'Copied', cell: (job) => formatSize(job.copied_bytes), kind: 'number' },
  { heading: 'Problems', cell: (job) => <Failures count={job.problem_count} />, kind: 'number' },
];

export function Imports() {
  const answer = useLoad(() => adminGet<{ imports: Import[] }>('imports'), [], REFRESH_MS);
  const keyOf = (job: Import) => job.remote;
  const table = ({ imports }: { imports: Import[] }) => (
    <Table columns={IMPORT_COLUMNS} items={imports} keyOf={keyOf} empty="There are none." />
  );
  return (
    <Card title="Imports">
      <Loaded from={answer}>{table}</Loaded>
    </Card>
  );
}

function describeLag(queue: Queue): string {
  if (queue.backfilling) {
    return 'Sending the older objects';
  }
  if (queue.pending) {
    return `${formatDuration(queue.lag_seconds)} behind`;
  }
  return queue.failed ? 'Some versions could not be sent' : 'Up to date';
}

const QUEUE_COLUMNS: Column<Queue>[] = [
  {
    heading: 'Bucket',
    cell: ({ bucket }) => <Link to={{ page: 'bucket', bucket, tab: 'replication' }}>{bucket}</Link>,
  },
  { heading: 'To', cell: (queue) => <Name>{queue.remote}</Name> },
  {
    heading: 'Lag',
    cell: (queue) => (
      <>
        {describeLag(queue)} <span class="bad name">{queue.trouble}</span>
      </>
    ),
  },
  {
    heading: 'Pending',
    cell: (queue) => `${queue.counted_all ? '' : 'over '}${formatCount(queue.pending)}`,
    kind: 'number',
  },
  { heading: 'Failed', cell: (queue) => <Failures count={queue.failed} />, kind: 'number' },
];

export function Replication() {
  const answer = useLoad(loadQueues, [], REFRESH_MS);
  const keyOf = (queue: Queue) => queue.bucket;
  const table = (queues: Queue[]) => (
    <Table columns={QUEUE_COLUMNS} items={queues} keyOf={keyOf} empty="No bucket replicates." />
  );
  return (
    <Card title="Replication">
      <Loaded from={answer}>{table}</Loaded>
    </Card>
  );
}
