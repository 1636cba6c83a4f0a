// What the store holds, what each kind of saving gives, and where this node's disk goes.

import { countOf, formatCount, formatDate, formatSize } from '../../ui/format';
import { Card } from '../../ui/layout';
import { BLUE, ORANGE, PartsBar, RED } from './charts';
import type { Status } from './status';

const DISK_PARTS = [
  ['live', 'Current objects', BLUE, 'Their chunks'],
  ['old_versions', 'Old versions', '#79b0e3', 'Chunks that only older versions have'],
  ['unfinished_uploads', 'Unfinished uploads', '#8a63c2', 'Parts not yet completed or aborted'],
  ['being_released', 'Being released', '#f0c66b', 'Deleted a moment ago'],
  ['waiting_out_grace', 'Deleted, in grace', ORANGE, 'Soon to be returned'],
  ['orphan', 'Orphans', '#d98aa5', 'Left by failed uploads, until the orphan grace ends'],
  ['dead_in_packs', 'Gaps in packs', RED, 'Returned when its pack is rewritten'],
  ['dead_in_extents', 'Gaps in extents', '#e08a82', 'Returned when its extent is rewritten'],
  ['redundancy', 'Redundancy', '#4fb3bf', "Parity, and further copies on this node's drives"],
  ['metadata', 'Metadata', '#3c9a6e', 'Names, versions, counts, and objects of up to 1 KiB'],
  [
    'metadata_copies',
    'Copies of the metadata',
    '#63b58c',
    'The metadata and the log, on the drives',
  ],
  ['index', 'Index', '#8fcfae', 'Where each chunk is'],
  ['log', 'Log', '#7b8794', 'The Raft log'],
  ['other', 'Other files', '#bcc4cd', 'Any other file in the data folder or on a drive'],
] as const;

function Tile(props: { label: string; figure: string; remark: string }) {
  return (
    <Card>
      <span class="faint">{props.label}</span>
      <span class="figure">{props.figure}</span>
      <span class="faint">{props.remark}</span>
    </Card>
  );
}

export function Savings({ status }: { status: Status }) {
  const { disk } = status;
  const saving = (kind: string, bytes: number) => (
    <Tile
      label={kind}
      figure={disk.error ? 'Unknown' : formatSize(bytes)}
      remark="saved in each copy"
    />
  );
  return (
    <div class="tiles">
      <Tile
        label="Objects"
        figure={formatCount(status.objects)}
        remark={`in ${countOf(status.buckets, 'bucket')}`}
      />
      <Tile
        label="Their size"
        figure={formatSize(status.logical_bytes)}
        remark="with old versions"
      />
      <Tile
        label="Free on this node"
        figure={formatSize(status.drives_free_bytes)}
        remark={`${formatSize(status.drives_reserve_bytes)} reserved`}
      />
      {saving('Deduplication', disk.saved_by_deduplication_bytes)}
      {saving('Similarity', disk.saved_by_similarity_bytes)}
      {saving('Compression', disk.saved_by_compression_bytes)}
    </div>
  );
}

export function DiskCard({ status: { disk } }: { status: Status }) {
  if (disk.error) {
    return (
      <Card title="This node's disk">
        <p class="bad name">{disk.error}</p>
      </Card>
    );
  }
  const parts = DISK_PARTS.map(([name, label, color, meaning]) => ({
    label,
    color,
    meaning,
    bytes: disk.parts[`${name}_bytes`] ?? 0,
  }));
  const remarks = (
    <span class="faint">
      {disk.grace_ends_by && `The last grace ends on ${formatDate(disk.grace_ends_by)}. `}
      {disk.sampled && 'The chunks are divided by a sample.'}
    </span>
  );
  return (
    <Card title={`This node's disk: ${formatSize(disk.total_bytes)}`} actions={remarks}>
      <PartsBar parts={parts} />
    </Card>
  );
}
