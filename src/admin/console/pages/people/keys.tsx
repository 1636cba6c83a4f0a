// The keys of all users, or of one, and what the operator does to them.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask, askToConfirm, show } from '../../ui/dialog';
import { Check, Field, TextArea, tidy } from '../../ui/fields';
import { countOf } from '../../ui/format';
import { Card, type Column, Name, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { KEY_COLUMNS, LAST_USE_NOTE, type NewPair, showPair } from './key-facts';
import { Listing } from './listing';
import { type Key, loadEntry, loadList, type User, type UserDetail } from './model';
import { LinkTo } from './names';
import { PolicyDocument } from './policy-editor';

async function rotate(name: string): Promise<void> {
  const user = await loadEntry<UserDetail>('users', name);
  const selfMade = user.keys.filter((key) => key.self_made).length;
  const added = user.keys.filter((key) => kindOf(key, user) === 'Added').length;
  const made = await ask({
    title: `New keys for ${name}`,
    content: (
      <>
        <p>
          The earlier keys stop working at once.{' '}
          {selfMade > 0 && `That includes ${countOf(selfMade, 'key')} that the user has made. `}
          {added > 0 && `This does not end its ${countOf(added, 'added key')}.`}
        </p>
        {user.access_key && !user.old_access_key && (
          <Check label="Keep them working until I drop the old key" name="keep" />
        )}
      </>
    ),
    verb: 'Make new keys',
    isDangerous: true,
    act: ({ keep }) => adminPost<NewPair>('users/rotate', { name, keep_old: !!keep }),
  });
  if (made) {
    await showPair(`Keys of ${name}`, made.value);
  }
}

async function addKey(user: string): Promise<void> {
  const made = await ask({
    title: `Add a key to ${user}`,
    content: (
      <>
        <Field label="Description" name="description" />
        <Field
          label="Expires"
          name="expires"
          type="datetime-local"
          hint="In your time zone. Leave it empty for never."
        />
        <TextArea
          label="Policy"
          name="document"
          rows={5}
          hint="Optional. It can only narrow what the user may do."
        />
      </>
    ),
    verb: 'Add',
    act: ({ description, expires, document }) =>
      adminPost<NewPair>('keys/add', {
        user,
        description: tidy(description) || undefined,
        expires: expires ? new Date(expires).toISOString() : undefined,
        document: tidy(document) || undefined,
      }),
  });
  if (made) {
    await showPair(`A new key of ${user}`, made.value);
  }
}

async function showPolicy(key: Key): Promise<void> {
  const { document } = await loadEntry<{ document: string }>('keys', key.access_key);
  await show(`Policy of ${key.access_key}`, <PolicyDocument text={document} />, { isWide: true });
}

function removeKey({ access_key, user }: Key) {
  const message = `Every client of ${user} that uses this key will stop working.`;
  return askToConfirm(`Remove ${access_key}?`, message, 'Remove', () =>
    adminPost('keys/remove', { access_key }),
  );
}

function dropOldKey({ access_key, user }: Key) {
  const message = `Every client that uses it will stop working, and so will the keys that ${user} made before the rotation.`;
  return askToConfirm(`Drop ${access_key}?`, message, 'Drop old key', () =>
    adminPost('users/drop-old-key', { name: user }),
  );
}

function kindOf(key: Key, user?: User): string {
  if (key.access_key === user?.access_key) {
    return 'Main';
  }
  if (key.access_key === user?.old_access_key) {
    return 'Old';
  }
  return key.self_made ? 'Made by the user' : 'Added';
}

function KeyActions({ of: key, user }: { of: Key; user?: User }) {
  const { access_key } = key;
  const [command, words] = key.enabled ? ['disable', 'Disable key'] : ['enable', 'Enable key'];
  const isOld = access_key === user?.old_access_key;
  const ending = isOld ? 'Drop old key' : 'Remove';
  return (
    <>
      {key.own_policy && (
        <Action label={`Policy of ${access_key}`} run={() => showPolicy(key)}>
          Policy
        </Action>
      )}
      <Action
        label={`${words} ${access_key}`}
        run={() => adminPost(`keys/${command}`, { access_key })}
      >
        {words}
      </Action>
      <Action
        tone="danger"
        label={`${ending} ${access_key}`}
        run={() => (isOld ? dropOldKey(key) : removeKey(key))}
      >
        {ending}
      </Action>
    </>
  );
}

function KeyTable(props: { keys: Key[]; users: Map<string, User>; more?: Column<Key>[] }) {
  const { keys, users, more = [] } = props;
  const kind = (key: Key) => kindOf(key, users.get(key.user));
  return (
    <>
      <Listing
        noun="keys"
        items={keys}
        keyOf={(key) => key.access_key}
        textOf={(key) => [key.user, key.description, kind(key)]}
        empty="There are no keys."
        columns={[
          { heading: 'Access key', cell: (key) => <code>{key.access_key}</code> },
          ...more,
          {
            heading: 'Kind',
            cell: (key) => <Name>{[kind(key), key.description].filter(Boolean).join(': ')}</Name>,
          },
          ...KEY_COLUMNS,
          {
            heading: '',
            kind: 'actions',
            cell: (key) => <KeyActions of={key} user={users.get(key.user)} />,
          },
        ]}
      />
      <p class="faint">{LAST_USE_NOTE}</p>
    </>
  );
}

export function UserKeys({ user }: { user: UserDetail }) {
  const actions = (
    <>
      <Action run={() => addKey(user.name)}>Add a key</Action>
      <Action run={() => rotate(user.name)}>New keys</Action>
    </>
  );
  return (
    <Card title="Keys" actions={actions}>
      {!user.enabled && <p class="warn">No key works while its user is disabled.</p>}
      <KeyTable keys={user.keys} users={new Map([[user.name, user]])} />
    </Card>
  );
}

async function loadKeys() {
  const [keys, users] = await Promise.all([loadList<Key>('keys'), loadList<User>('users')]);
  return { keys, users: new Map(users.map((user) => [user.name, user])) };
}

export function KeyList() {
  const loading = useLoad(loadKeys, []);
  return (
    <>
      <Title text="Keys" />
      <Loaded from={loading}>
        {({ keys, users }) => {
          const cell = ({ user }: Key) => (
            <>
              <LinkTo kind="user" name={user} />
              {users.get(user)?.enabled === false && <span class="bad"> (disabled)</span>}
            </>
          );
          return (
            <Card>
              <KeyTable keys={keys} users={users} more={[{ heading: 'User', cell }]} />
            </Card>
          );
        }}
      </Loaded>
    </>
  );
}
