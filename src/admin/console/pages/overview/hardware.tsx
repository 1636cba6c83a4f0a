// The store's nodes and drives.

import { adminGet } from '../../api/admin';
import { countOf, formatCount, formatDate, formatSize } from '../../ui/format';
import { Badge, Card, type Column, Name, Table, type Tone } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { REFRESH_MS } from './status';

interface Scrub {
  id: string;
  state: string;
  progress_percent: number;
  last_finished: string | null;
}

interface Member {
  id: string;
  up: boolean;
  state: string;
  role: string;
  address: string;
  unrecoverable_chunks: number;
  under_replicated_chunks: number;
  stored_bytes: number;
  free_bytes: number;
  scrub?: Scrub;
}

interface Drive {
  id: string;
  node: string;
  zone: string | null;
  path: string | null;
  state: string;
  cause: string | null;
  errors: number | null;
  held_bytes: number | null;
  free_bytes: number | null;
  size_bytes: number | null;
}

const DRIVE_TONES = new Map<string, Tone>([
  ['ok', 'good'],
  ['full', 'warn'],
  ['draining', 'warn'],
  ['waiting', 'warn'],
]);

/** "Up" says nothing of whether the store serves. That is the verdict's part. */
function stateOf(node: Member): [Tone, string] {
  if (!node.up) {
    return ['bad', 'Down'];
  }
  if (node.unrecoverable_chunks) {
    return ['bad', `${countOf(node.unrecoverable_chunks, 'chunk')} lost`];
  }
  if (node.under_replicated_chunks) {
    return ['warn', `${countOf(node.under_replicated_chunks, 'chunk')} short of a copy`];
  }
  return node.state === 'active' ? ['good', 'Up'] : ['warn', node.state];
}

function NodeState({ node }: { node: Member }) {
  const [tone, words] = stateOf(node);
  return <Badge tone={tone}>{words}</Badge>;
}

function describeScrub(scrub?: Scrub) {
  if (!scrub || scrub.state === 'down') {
    return '';
  }
  if (scrub.state === 'idle') {
    return scrub.last_finished ? formatDate(scrub.last_finished) : 'Not yet';
  }
  return scrub.state === 'running' ? `${scrub.progress_percent}%` : <span class="bad">Failed</span>;
}

async function loadNodes(): Promise<Member[]> {
  const [members, scrubs] = await Promise.all([
    adminGet<{ nodes: Member[] }>('nodes'),
    adminGet<{ nodes: Scrub[] }>('scrub'),
  ]);
  const scrubOf = (id: string) => scrubs.nodes.find((scrub) => scrub.id === id);
  return members.nodes.map((node) => ({ ...node, scrub: scrubOf(node.id) }));
}

export function Nodes({ ownId }: { ownId: string }) {
  const nodes = useLoad(loadNodes, [], REFRESH_MS);
  const columns: Column<Member>[] = [
    {
      heading: 'Node',
      cell: (node) => (
        <>
          <code>{node.id}</code> {node.id === ownId && <span class="faint">this one</span>}
        </>
      ),
    },
    { heading: 'State', cell: (node) => <NodeState node={node} /> },
    { heading: 'Role', cell: (node) => node.role },
    { heading: 'Address', cell: (node) => node.address },
    { heading: 'Last scrub', cell: (node) => describeScrub(node.scrub) },
    { heading: 'Stored', cell: (node) => node.up && formatSize(node.stored_bytes), kind: 'number' },
    { heading: 'Free', cell: (node) => node.up && formatSize(node.free_bytes), kind: 'number' },
  ];
  return (
    <Card title="Nodes">
      <Loaded from={nodes}>
        {(items) => (
          <Table columns={columns} items={items} keyOf={(node) => node.id} empty="None yet." />
        )}
      </Loaded>
    </Card>
  );
}

function sizeOrNothing(bytes: number | null): string {
  return bytes === null ? '' : formatSize(bytes);
}

const DRIVE_COLUMNS: Column<Drive>[] = [
  { heading: 'Node', cell: (drive) => <code>{drive.node}</code> },
  { heading: 'Zone', cell: (drive) => drive.zone && <Name>{drive.zone}</Name> },
  { heading: 'Path', cell: (drive) => drive.path && <Name>{drive.path}</Name> },
  {
    heading: 'State',
    cell: (drive) => (
      <>
        <Badge tone={DRIVE_TONES.get(drive.state) ?? 'bad'}>{drive.state}</Badge>{' '}
        <span class="faint name">{drive.cause}</span>
      </>
    ),
  },
  {
    heading: 'Errors',
    cell: (drive) => drive.errors !== null && formatCount(drive.errors),
    kind: 'number',
  },
  // The newest pack counts whole, whatever has been deleted from it.
  { heading: 'Held at most', cell: (drive) => sizeOrNothing(drive.held_bytes), kind: 'number' },
  { heading: 'Free', cell: (drive) => sizeOrNothing(drive.free_bytes), kind: 'number' },
  { heading: 'Size', cell: (drive) => sizeOrNothing(drive.size_bytes), kind: 'number' },
];

export function Drives() {
  const answer = useLoad(() => adminGet<{ drives: Drive[] }>('drives'), [], REFRESH_MS);
  const keyOf = (drive: Drive) => `${drive.node} ${drive.id}`;
  return (
    <Card title="Drives">
      <Loaded from={answer}>
        {({ drives }) => (
          <Table columns={DRIVE_COLUMNS} items={drives} keyOf={keyOf} empty="None yet." />
        )}
      </Loaded>
    </Card>
  );
}
