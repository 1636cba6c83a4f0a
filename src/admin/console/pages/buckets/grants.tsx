// The users to whom the operator has given a bucket.

import { adminGet, adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { Choice } from '../../ui/fields';
import { Card, type Column, Name, Table } from '../../ui/layout';
import type { Details } from './catalog';

const LEVELS: Record<string, string> = {
  'read-only': 'List and read',
  'read-write': 'List, read, write and delete',
};

export async function loadUserNames(): Promise<string[]> {
  const { users } = await adminGet<{ users: { name: string }[] }>('users');
  return users.map(({ name }) => name);
}

function askForLevel({ name, grants }: Details, users: string[]) {
  return ask({
    title: `Access to ${name}`,
    content: (
      <>
        <Choice label="User" name="user" choices={users.map((user) => [user, user])} />
        <Choice
          label="May"
          name="access"
          choices={Object.entries(LEVELS)}
          chosen={grants[users[0] ?? '']}
          hint="Neither lets the user change the bucket's settings."
        />
      </>
    ),
    verb: 'Save',
    act: ({ user, access }) => adminPost('buckets/allow', { bucket: name, user, access }),
  });
}

async function askToGrant(details: Details) {
  const users = (await loadUserNames()).filter(
    (user) => user !== details.owner && !Object.hasOwn(details.grants, user),
  );
  if (users.length === 0) {
    throw new Error('There is no other user to let in. Make one under People.');
  }
  return askForLevel(details, users);
}

function askToWithdraw(bucket: string, user: string) {
  const message = `${user} loses its grant on ${bucket}. A policy or an ACL may still let it in.`;
  return askToConfirm('Withdraw the grant', message, 'Withdraw', () =>
    adminPost('buckets/disallow', { bucket, user }),
  );
}

export function GrantsCard({ details }: { details: Details }) {
  const columns: Column<[string, string]>[] = [
    { heading: 'User', cell: ([user]) => <Name>{user}</Name> },
    { heading: 'May', cell: ([, level]) => LEVELS[level] },
    {
      heading: '',
      kind: 'actions',
      cell: ([user]) => (
        <>
          <Action label={`Change for ${user}`} run={() => askForLevel(details, [user])}>
            Change
          </Action>
          <Action
            label={`Withdraw from ${user}`}
            tone="danger"
            run={() => askToWithdraw(details.name, user)}
          >
            Withdraw
          </Action>
        </>
      ),
    },
  ];
  const add = (
    <Action tone="primary" run={() => askToGrant(details)}>
      Let a user in
    </Action>
  );
  return (
    <Card title="Users" actions={add}>
      <p>
        <Name>{details.owner}</Name> owns the bucket.
      </p>
      <Table
        columns={columns}
        items={Object.entries(details.grants)}
        keyOf={([user]) => user}
        empty="No other user has a grant."
      />
    </Card>
  );
}
