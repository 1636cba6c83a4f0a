// The list of users, and making a new one.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask } from '../../ui/dialog';
import { Check, Field, tidy } from '../../ui/fields';
import { formatDate } from '../../ui/format';
import { Badge, Card, Name, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { go } from '../../ui/place';
import { type NewPair, showPair } from './key-facts';
import { Listing } from './listing';
import { loadList, placeOf, requireFree, type User } from './model';
import { LinkTo } from './names';

export function UserState({ user }: { user: User }) {
  return user.enabled ? <Badge tone="good">Enabled</Badge> : <Badge tone="bad">Disabled</Badge>;
}

async function createUser(): Promise<void> {
  const made = await ask({
    title: 'New user',
    content: (
      <>
        <Field label="Name" name="name" required />
        <Field label="Email address" name="email" hint="Optional. An ACL can name a user by it." />
        <Check label="It may create buckets" name="creates" />
      </>
    ),
    verb: 'Create',
    act: async ({ name, email, creates }) => {
      await requireFree('users', 'user', tidy(name));
      return adminPost<NewPair & { name: string }>('users/create', {
        name: tidy(name),
        email: tidy(email) || undefined,
        can_create_buckets: !!creates,
      });
    },
  });
  if (made) {
    await showPair(`Keys of ${made.value.name}`, made.value);
    go(placeOf('user', made.value.name));
  }
}

export function UserList() {
  const users = useLoad(() => loadList<User>('users'), []);
  return (
    <>
      <Title text="Users">
        <Action tone="primary" run={createUser}>
          New user
        </Action>
      </Title>
      <Loaded from={users}>
        {(items) => (
          <Card>
            <Listing
              noun="users"
              items={items}
              keyOf={(user) => user.name}
              textOf={(user) => [user.email, user.access_key, user.old_access_key]}
              empty="There are no users yet."
              columns={[
                { heading: 'Name', cell: (user) => <LinkTo kind="user" name={user.name} /> },
                { heading: 'State', cell: (user) => <UserState user={user} /> },
                {
                  heading: 'Main key',
                  cell: (user) => (
                    <>
                      <code>{user.access_key ?? 'None'}</code>{' '}
                      {user.old_access_key && <Badge tone="warn">Old key works too</Badge>}
                    </>
                  ),
                },
                { heading: 'Email', cell: (user) => user.email && <Name>{user.email}</Name> },
                { heading: 'Created', cell: (user) => formatDate(user.created) },
              ]}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}
