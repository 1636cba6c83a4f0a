// The buckets, with their usage.

import {adminGet, adminPost, deleteBucket} from './api.js';
import {ask} from './dialogs.js';
import {button, card, element, field, formatCount, formatSize, link, row, table} from './dom.js';

function askToCreate() {
  return ask({
    title: 'New bucket',
    content: [
      field('Name', {name: 'bucket', required: true}),
      field('Owner', {name: 'owner', required: true, value: 'root'}),
    ],
    verb: 'Create',
    act: ({bucket, owner}) =>
        adminPost('/admin/buckets/create', {bucket: bucket.trim(), owner: owner.trim()}),
  });
}

function askToDelete(bucket) {
  const loss = `${formatCount(bucket.objects)} objects and all their versions, ` +
      `${formatSize(bucket.logical_bytes)} in all, will be gone. This cannot be undone.`;
  return ask({
    title: `Delete ${bucket.name}`,
    content: [
      element('p', {}, loss),
      field('Type the bucket\'s name to confirm', {name: 'typed', autocomplete: 'off'}),
    ],
    verb: 'Delete for good',
    isDangerous: true,
    isValid: ({typed}) => typed.trim() === bucket.name,
    act: () => deleteBucket(bucket.name),
  });
}

function describeGrants(grants) {
  return Object.entries(grants).map(([user, access]) => `${user}: ${access}`).join(', ');
}

export async function bucketsPage(_place, change) {
  const {buckets} = await adminGet('/admin/buckets');
  const columns = [
    ['Name', (bucket) => link(bucket.name, {page: 'objects', bucket: bucket.name})],
    ['Owner', (bucket) => bucket.owner],
    ['Grants', (bucket) => describeGrants(bucket.grants)],
    ['Objects', (bucket) => formatCount(bucket.objects), 'number'],
    ['Size', (bucket) => formatSize(bucket.logical_bytes), 'number'],
    ['', (bucket) => button('Delete', change(() => askToDelete(bucket)), 'danger'), 'actions'],
  ];
  return [
    row(element('h1', {}, 'Buckets'), button('New bucket', change(askToCreate), 'primary')),
    card(table(columns, buckets, 'There are no buckets yet.')),
  ];
}
