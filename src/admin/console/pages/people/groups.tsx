// The groups: their list, and one with its members and policies.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { Field, tidy } from '../../ui/fields';
import { formatCount, formatDate } from '../../ui/format';
import { Card, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { go } from '../../ui/place';
import { HeldPolicies } from './held-policies';
import { Listing } from './listing';
import { loadEntry, loadList, type Policies, placeOf, requireFree } from './model';
import { askForName, LinkTo } from './names';

interface Group {
  name: string;
  members: number;
  created: string | null;
}

async function createGroup(): Promise<void> {
  const made = await ask({
    title: 'New group',
    content: <Field label="Name" name="name" required />,
    verb: 'Create',
    act: async ({ name }) => {
      await requireFree('groups', 'group', tidy(name));
      return adminPost<{ name: string }>('groups/create', { name: tidy(name) });
    },
  });
  if (made) {
    go(placeOf('group', made.value.name));
  }
}

export function GroupList() {
  const groups = useLoad(() => loadList<Group>('groups'), []);
  return (
    <>
      <Title text="Groups">
        <Action tone="primary" run={createGroup}>
          New group
        </Action>
      </Title>
      <Loaded from={groups}>
        {(items) => (
          <Card>
            <Listing
              noun="groups"
              items={items}
              keyOf={({ name }) => name}
              empty="There are no groups yet."
              columns={[
                { heading: 'Name', cell: ({ name }) => <LinkTo kind="group" name={name} /> },
                { heading: 'Members', kind: 'number', cell: (it) => formatCount(it.members) },
                { heading: 'Created', cell: ({ created }) => created && formatDate(created) },
              ]}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}

async function deleteGroup(name: string): Promise<void> {
  const message = 'Its inline policies are deleted with it.';
  const act = () => adminPost('groups/delete', { name });
  if (await askToConfirm(`Delete ${name}?`, message, 'Delete for good', act)) {
    go(placeOf('group'), { replace: true });
  }
}

function Members({ name, members }: { name: string; members: string[] }) {
  const add = () =>
    askForName(`Add a user to ${name}`, 'user', 'Add', (user) =>
      adminPost('groups/add', { name, user }),
    );
  const remove = (user: string) => (
    <Action label={`Remove ${user}`} run={() => adminPost('groups/remove', { name, user })}>
      Remove
    </Action>
  );
  return (
    <Card title="Members" actions={<Action run={add}>Add a user</Action>}>
      <Listing
        noun="members"
        items={members}
        keyOf={String}
        empty="It has no members."
        columns={[
          { heading: 'User', cell: (user) => <LinkTo kind="user" name={user} /> },
          { heading: '', kind: 'actions', cell: remove },
        ]}
      />
    </Card>
  );
}

export function GroupPage({ name }: { name: string }) {
  const loading = useLoad(
    () => loadEntry<Policies & { members: string[] }>('groups', name),
    [name],
  );
  return (
    <Loaded from={loading}>
      {(group) => (
        <>
          <Title text={name}>
            <Action tone="danger" run={() => deleteGroup(name)}>
              Delete
            </Action>
          </Title>
          <Members name={name} members={group.members} />
          <HeldPolicies holder={{ group: name }} held={group} />
        </>
      )}
    </Loaded>
  );
}
