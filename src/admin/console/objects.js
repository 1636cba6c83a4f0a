// One folder of a bucket, a page at a time.

import * as api from './api.js';
import {ask, askToConfirm, showValues} from './dialogs.js';
import {
  button, card, element, field, formatCount, formatDate, formatSize, link, row, table, text,
} from './dom.js';

const UPLOAD_BYTES_MAX = 5 * 1024 ** 3;
const LIFETIMES = [['An hour', 3600], ['A day', 86400], ['A week', 604800]];

async function uploadFile(bucket, key, file, progress) {
  if (file.size > UPLOAD_BYTES_MAX) {
    throw new Error(`${file.name} is over 5 GiB: upload it with an S3 client.`);
  }
  const exists = await api.hasObject(bucket, key);
  if (exists && !await askToConfirm('Replace it?', `${key} exists already.`, 'Replace')) {
    return;
  }
  Object.assign(progress, {hidden: false, max: Math.max(file.size, 1), value: 0});
  await api.putObject(bucket, key, file, exists, (sentBytes) => {
    progress.value = sentBytes;
  });
}

async function download(bucket, key) {
  const href = await api.downloadUrl(bucket, key);
  element('a', {href, download: key.split('/').pop() || bucket}).click();
}

// A listener on every address, or on loopback, is reached as this page is.
async function guessEndpoint() {
  const url = new URL((await api.adminGet('/admin/endpoint')).s3_url);
  if (['0.0.0.0', '[::]', '127.0.0.1', '[::1]'].includes(url.hostname)) {
    url.hostname = location.hostname;
  }
  return url.origin;
}

async function share(bucket, key) {
  const options = LIFETIMES.map(([label, value]) => element('option', {value}, label));
  const url = await ask({
    title: `Share ${key}`,
    content: [
      field('S3 address, as the receiver reaches it',
            {name: 'endpoint', type: 'url', required: true, value: await guessEndpoint()}),
      element('label', {}, 'Valid for', element('select', {name: 'seconds'}, ...options)),
    ],
    verb: 'Make a link',
    act: ({endpoint, seconds}) => api.shareUrl(endpoint, bucket, key, seconds),
  });
  if (url) {
    await showValues('Link', 'Whoever has it can read the object until then.', [['URL', url]]);
  }
}

function askToDelete(bucket, key) {
  const message = `Unless the bucket keeps versions, ${key} will be gone for good.`;
  return askToConfirm('Delete it?', message, 'Delete', () => api.deleteObject(bucket, key));
}

function breadcrumbs(bucket, prefix) {
  const crumbs = [link(bucket, {page: 'objects', bucket})];
  let reached = '';
  for (const name of prefix.split('/').slice(0, -1)) {
    reached += `${name}/`;
    crumbs.push(' / ', link(name || '(no name)', {page: 'objects', bucket, prefix: reached}));
  }
  return element('h1', {}, ...crumbs);
}

function describeFolder(summary) {
  if (!summary) {
    return '';
  }
  const noun = summary.objects === 1 ? 'object' : 'objects';
  return `${formatSize(summary.bytes)} in ${formatCount(summary.objects)} ${noun}`;
}

// The objects can be browsed without them: too deep in the tree, or while the sums are behind.
function loadSizes(bucket, prefix, entries) {
  const first = entries.find((entry) => entry.isFolder);
  return api.folderSizes(bucket, prefix, first && first.key).catch(() => new Map());
}

function columnsFor(bucket, prefix, sizes, change) {
  const name = ({key, isFolder}) => {
    const label = key.slice(prefix.length) || '(the folder itself)';
    return isFolder ? link(label, {page: 'objects', bucket, prefix: key}) :
                      element('span', {className: 'name'}, label);
  };
  const actions = ({key}) => [
    button('Download', change(() => download(bucket, key))),
    button('Share', change(() => share(bucket, key))),
    button('Delete', change(() => askToDelete(bucket, key)), 'danger'),
  ];
  const size = (entry) =>
      entry.isFolder ? describeFolder(sizes.get(entry.key)) : formatSize(entry.size);
  const ofObject = (cell) => (entry) => entry.isFolder ? '' : cell(entry);
  return [
    ['Name', name],
    ['Size', size, 'number'],
    ['Modified', ofObject((entry) => formatDate(entry.modified)), 'number'],
    ['', ofObject(actions), 'actions'],
  ];
}

export async function objectsPage({bucket, prefix = '', token = ''}, change) {
  const {entries, next} = await api.listObjects(bucket, prefix, token);
  const sizes = await loadSizes(bucket, prefix, entries);
  const progress = element('progress', {hidden: true});
  const picker = element('input', {type: 'file', multiple: true, hidden: true});
  picker.onchange = change(async () => {
    for (const file of Array.from(picker.files)) {
      await uploadFile(bucket, prefix + file.name, file, progress);
    }
  });
  const pages = [
    token && link('First page', {page: 'objects', bucket, prefix}),
    next && link('Next page', {page: 'objects', bucket, prefix, token: next}),
  ];
  return [
    row(breadcrumbs(bucket, prefix), picker, button('Upload', () => picker.click(), 'primary')),
    progress,
    card(table(columnsFor(bucket, prefix, sizes, change), entries, 'There is nothing here.')),
    row(text('faint', describeFolder(sizes.get(prefix))), ...pages),
  ];
}
