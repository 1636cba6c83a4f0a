// The users and their keys.

import {adminGet, adminPost} from './api.js';
import {ask, askToConfirm, showValues} from './dialogs.js';
import {button, card, element, field, formatDate, row, table, text} from './dom.js';

function command(verb, fields) {
  return adminPost(`/admin/users/${verb}`, fields);
}

async function showKeys(pair) {
  if (pair) {
    const values = [['Access key', pair.access_key], ['Secret key', pair.secret_key]];
    await showValues(`Keys of ${pair.name}`, 'The secret key is not shown again.', values);
  }
}

async function create() {
  const choices = [
    element('option', {value: 'no'}, 'Uses only those that it is given'),
    element('option', {value: 'yes'}, 'May create its own'),
  ];
  await showKeys(await ask({
    title: 'New user',
    content: [
      field('Name', {name: 'name', required: true}),
      field('Email address, if ACLs are to name it', {name: 'email', type: 'email'}),
      element('label', {}, 'Buckets', element('select', {name: 'creates'}, ...choices)),
    ],
    verb: 'Create',
    act: ({name, email, creates}) => command('create', {
      name: name.trim(),
      email: email || undefined,
      can_create_buckets: creates === 'yes',
    }),
  }));
}

async function rotate({name}) {
  const choices = [
    element('option', {value: 'keep'}, 'Keep working, until they are dropped'),
    element('option', {value: 'drop'}, 'Stop working now'),
  ];
  await showKeys(await ask({
    title: `New keys for ${name}`,
    content: [element('label', {}, 'The old keys', element('select', {name: 'old'}, ...choices))],
    verb: 'Make new keys',
    act: ({old}) => command('rotate', {name, keep_old: old === 'keep'}),
  }));
}

function actions(user, change) {
  const name = user.name;
  const confirmed = (title, message, verb) =>
      change(() => askToConfirm(title, message, title, () => command(verb, {name})));
  const toggle = change(() => command(user.enabled ? 'disable' : 'enable', {name}));
  const dropOldKey =
      confirmed('Drop old key', `${user.old_access_key} will stop working.`, 'drop-old-key');
  return [
    user.old_access_key && button('Drop old key', dropOldKey),
    button('New keys', change(() => rotate(user))),
    button(user.enabled ? 'Disable' : 'Enable', toggle),
    button('Delete', confirmed('Delete', `${name} and its grants will be gone.`, 'delete'),
           'danger'),
  ];
}

export async function usersPage(_place, change) {
  const {users} = await adminGet('/admin/users');
  const columns = [
    ['Name', (user) => user.name],
    ['State', (user) => user.enabled ? text('good', 'Enabled') : text('bad', 'Disabled')],
    ['Access key', (user) => element('code', {}, user.access_key)],
    ['Email', (user) => user.email],
    ['Creates buckets', (user) => user.can_create_buckets ? 'Yes' : 'No'],
    ['Created', (user) => formatDate(user.created)],
    ['', (user) => actions(user, change), 'actions'],
  ];
  return [
    row(element('h1', {}, 'Users'), button('New user', change(create), 'primary')),
    card(table(columns, users, 'There is only the root user.')),
  ];
}
