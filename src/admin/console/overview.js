// What the store survives, its nodes and drives, this node's disk, and its last hour.

import {adminGet} from './api.js';
import {partsBar, plot} from './charts.js';
import {card, element, formatCount, formatDate, formatSize, row, table, text} from './dom.js';

const REFRESH_MS = 5000;
const BLUE = '#2f6fb3';
const ORANGE = '#e0912f';
const RED = '#c8453b';
const DRIVE_TONES = {ok: 'good', full: 'warn', draining: 'warn', waiting: 'warn'};
const DISK_PARTS = [
  ['live', 'Live', BLUE, 'Chunks of current objects'],
  ['old_versions', 'Old versions', '#79b0e3', 'Chunks that only older versions have'],
  ['unfinished_uploads', 'Unfinished uploads', '#8a63c2', 'Parts not yet completed or aborted'],
  ['being_released', 'Being released', '#f0c66b', 'Deleted a moment ago'],
  ['waiting_out_grace', 'Waiting out the grace', ORANGE, 'Deleted, and soon to be returned'],
  ['orphan', 'Orphans', '#d98aa5', 'Left by failed uploads, until the orphan grace ends'],
  ['dead_in_packs', 'Dead inside packs', RED, 'Returned when its pack is rewritten'],
  ['dead_in_extents', 'Dead inside extents', '#e08a82', 'Returned when its extent is rewritten'],
  ['redundancy', 'Redundancy', '#4fb3bf', 'Parity, and further copies on this node\'s drives'],
  ['metadata', 'Metadata', '#3c9a6e', 'Names, versions, counts, and objects of up to 1 KiB'],
  ['metadata_copies', 'Metadata copies', '#63b58c', 'The metadata and the log, on the drives'],
  ['index', 'Index', '#8fcfae', 'Where each chunk is'],
  ['log', 'Log', '#7b8794', 'The Raft log'],
  ['other', 'Other', '#bcc4cd', 'Any other file in the data folder or on a drive'],
];

function tile(label, figure, remark) {
  return card(text('faint', label), text('figure', figure), text('faint', remark));
}

function protectionCard({summary, protection, healing, warnings}) {
  const tone = protection.drive_failures_survived ? 'warn' : 'bad';
  const rebuilding = healing.shards_to_rebuild_bytes + healing.packs_to_rebuild_bytes;
  const balancing = healing.shards_to_balance_bytes;
  const line = (className, words) => element('p', {className}, words);
  return card(
      element('h2', {className: protection.limited_by ? tone : ''}, summary),
      rebuilding > 0 && line('faint', `${formatSize(rebuilding)} are left to rebuild or drain.`),
      balancing > 0 && line('faint', `${formatSize(balancing)} are left to balance.`),
      ...warnings.map((warning) => line('warn', warning)));
}

function tiles(status) {
  const disk = status.disk;
  const saved = (bytes) => disk.error ? '?' : formatSize(bytes);
  return element(
      'div', {className: 'tiles'},
      tile('Objects', formatCount(status.objects), `in ${formatCount(status.buckets)} buckets`),
      tile('Their size', formatSize(status.logical_bytes), 'with old versions'),
      tile('Saved by deduplication', saved(disk.saved_by_deduplication_bytes), 'in each copy'),
      tile('Saved by similarity', saved(disk.saved_by_similarity_bytes), 'in each copy'),
      tile('Saved by compression', saved(disk.saved_by_compression_bytes), 'in each copy'),
      tile('Waiting for repack', formatSize(status.repack.waiting_bytes),
           `in ${formatCount(status.repack.waiting_versions)} versions`),
      tile('Free on this node', formatSize(status.drives_free_bytes),
           `${formatSize(status.drives_reserve_bytes)} is the reserve`));
}

function diskCard(disk) {
  if (disk.error) {
    return card(element('h2', {}, 'This node\'s disk'), text('bad', disk.error));
  }
  const parts = DISK_PARTS.map(
      ([name, label, color, meaning]) =>
          ({label, color, meaning, bytes: disk.parts[`${name}_bytes`]}));
  const remarks = [
    disk.grace_ends_by && `The last grace ends on ${formatDate(disk.grace_ends_by)}.`,
    disk.sampled && 'The chunks are divided by a sample.',
  ];
  return card(
      row(element('h2', {}, `This node's disk: ${formatSize(disk.total_bytes)}`),
          text('faint', remarks.filter(Boolean).join(' '))),
      ...partsBar(parts));
}

function health(node) {
  if (!node.up) {
    return text('bad', 'Down');
  }
  if (node.unrecoverable_chunks) {
    return text('bad', `${formatCount(node.unrecoverable_chunks)} chunks lost`);
  }
  if (node.under_replicated_chunks) {
    return text('warn', `${formatCount(node.under_replicated_chunks)} chunks lack a copy`);
  }
  return node.state === 'active' ? text('good', 'Healthy') : text('warn', node.state);
}

function describeScrub(scrub) {
  if (!scrub || scrub.state === 'down') {
    return '';
  }
  if (scrub.state === 'idle') {
    return scrub.last_finished ? formatDate(scrub.last_finished) : 'Not yet';
  }
  return scrub.state === 'running' ? `${scrub.progress_percent}%` : text('bad', 'Failed');
}

function nodesCard(cluster, scrubs, ownId) {
  const scrubOf = (node) => scrubs.nodes.find((scrub) => scrub.id === node.id);
  const columns = [
    ['Node',
     (node) => [element('code', {}, node.id), node.id === ownId && text('faint', ' this one')]],
    ['Health', health],
    ['Role', (node) => node.role],
    ['Address', (node) => node.address],
    ['Last scrub', (node) => describeScrub(scrubOf(node))],
    ['Stored', (node) => formatSize(node.stored_bytes), 'number'],
    ['Free', (node) => formatSize(node.free_bytes), 'number'],
  ];
  return card(element('h2', {}, 'Nodes'), table(columns, cluster.nodes, 'The node is starting.'));
}

function drivesCard(drives) {
  const size = (bytes) => bytes === null ? '' : formatSize(bytes);
  const state = (drive) => [
    text(DRIVE_TONES[drive.state] || 'bad', drive.state),
    drive.cause && text('faint', ` ${drive.cause}`),
  ];
  const columns = [
    ['Node', (drive) => element('code', {}, drive.node)],
    ['Zone', (drive) => drive.zone || ''],
    ['Path', (drive) => drive.path || ''],
    ['State', state],
    ['Errors', (drive) => drive.errors === null ? '' : formatCount(drive.errors), 'number'],
    ['Held', (drive) => size(drive.held_bytes), 'number'],
    ['Free', (drive) => size(drive.free_bytes), 'number'],
    ['Size', (drive) => size(drive.size_bytes), 'number'],
  ];
  return card(element('h2', {}, 'Drives'), table(columns, drives, 'The node is starting.'));
}

function plots(readings) {
  const times = readings.map((reading) => reading.unix_ms);
  const rates = (name) => readings.map((reading, i) => {
    const before = readings[Math.max(i - 1, 0)];
    return (reading[name] - before[name]) / Math.max((reading.unix_ms - before.unix_ms) / 1000, 1);
  });
  const requests = [
    {label: 'all', color: BLUE, values: rates('requests')},
    {label: 'failed', color: RED, values: rates('failures')},
  ];
  const traffic = [
    {label: 'in', color: BLUE, values: rates('received_bytes')},
    {label: 'out', color: ORANGE, values: rates('sent_bytes')},
  ];
  const depths = readings.map((each) => each.queue_depth);
  const backlog = [{label: 'chunks', color: ORANGE, values: depths}];
  return element(
      'div', {className: 'plots'}, plot('Requests a second', times, requests, formatCount),
      plot('Traffic a second', times, traffic, formatSize),
      plot('GC backlog', times, backlog, formatCount));
}

export async function overviewPage() {
  const paths = ['status', 'nodes', 'drives', 'scrub', 'timeline'].map((name) => `/admin/${name}`);
  const [status, cluster, {drives}, scrubs, timeline] = await Promise.all(paths.map(adminGet));
  return [
    protectionCard(status),
    tiles(status),
    diskCard(status.disk),
    plots(timeline.readings),
    nodesCard(cluster, scrubs, status.node_id),
    drivesCard(drives),
  ];
}

overviewPage.refreshMs = REFRESH_MS;
