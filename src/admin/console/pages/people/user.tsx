// One user: its settings, keys, buckets, groups and policies.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { Check } from '../../ui/fields';
import { countOf, formatDate } from '../../ui/format';
import { Card, Facts, Table, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { go, Link } from '../../ui/place';
import { HeldPolicies } from './held-policies';
import { UserKeys } from './keys';
import { loadEntry, placeOf, type UserDetail } from './model';
import { askForName, LinkTo } from './names';
import { UserBuckets } from './user-buckets';
import { UserState } from './users';

async function deleteUser(name: string): Promise<void> {
  const { keys } = await loadEntry<UserDetail>('users', name);
  const message = `It loses ${countOf(keys.length, 'key')}, and its grants, groups and policies. A later user of this name inherits none of them.`;
  const act = () => adminPost('users/delete', { name });
  if (await askToConfirm(`Delete ${name}?`, message, 'Delete for good', act)) {
    go(placeOf('user'), { replace: true });
  }
}

function changeRights({ name, can_create_buckets, confined }: UserDetail) {
  return ask({
    title: `Rights of ${name}`,
    content: (
      <>
        <Check label="It may create buckets" name="creates" isOn={can_create_buckets} />
        <Check
          label="It is confined: no bucket’s policy or ACL lets it in"
          name="confines"
          isOn={confined}
        />
      </>
    ),
    verb: 'Save',
    act: async ({ creates, confines }) => {
      if (!!creates !== can_create_buckets) {
        await adminPost('users/set', { name, can_create_buckets: !!creates });
      }
      if (!!confines !== confined) {
        await adminPost(confines ? 'users/confine' : 'users/release', { name });
      }
    },
  });
}

function Summary({ user }: { user: UserDetail }) {
  const trail = { page: 'people', tab: 'audit', user: user.name };
  return (
    <Card title="User" actions={<Action run={() => changeRights(user)}>Change rights</Action>}>
      <Facts
        facts={[
          ['State', <UserState key="" user={user} />],
          ['Email', user.email],
          ['Creates buckets', user.can_create_buckets ? 'Yes' : 'Only if a policy allows it'],
          ['Confined', user.confined && 'Yes'],
          ['Holds the account', user.holds_account],
          ['Boundary', user.boundary && <LinkTo kind="policy" name={user.boundary} />],
          ['Created', formatDate(user.created)],
        ]}
      />
      <Link to={trail}>What this user has changed</Link>
    </Card>
  );
}

function Groups({ user: { name: user, groups } }: { user: UserDetail }) {
  const join = () =>
    askForName(`Add ${user} to a group`, 'group', 'Add', (name) =>
      adminPost('groups/add', { name, user }),
    );
  const leave = (name: string) => (
    <Action label={`Leave ${name}`} run={() => adminPost('groups/remove', { name, user })}>
      Leave
    </Action>
  );
  return (
    <Card title="Groups" actions={<Action run={join}>Add to a group</Action>}>
      <Table
        items={groups}
        keyOf={String}
        empty="It is in no group."
        columns={[
          { heading: 'Group', cell: (name) => <LinkTo kind="group" name={name} /> },
          { heading: '', kind: 'actions', cell: leave },
        ]}
      />
    </Card>
  );
}

export function UserPage({ name }: { name: string }) {
  const loading = useLoad(() => loadEntry<UserDetail>('users', name), [name]);
  return (
    <Loaded from={loading}>
      {(user) => (
        <>
          <Title text={name}>
            <Action
              run={() => adminPost(user.enabled ? 'users/disable' : 'users/enable', { name })}
            >
              {user.enabled ? 'Disable' : 'Enable'}
            </Action>
            <Action tone="danger" run={() => deleteUser(name)}>
              Delete
            </Action>
          </Title>
          <Summary user={user} />
          <UserKeys user={user} />
          <UserBuckets user={name} />
          <Groups user={user} />
          <HeldPolicies holder={{ user: name }} held={user} />
        </>
      )}
    </Loaded>
  );
}
