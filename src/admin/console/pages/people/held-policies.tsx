// The policies of one user or group: those that are attached to it, and its inline ones.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { askToConfirm } from '../../ui/dialog';
import { Card, Name, Table } from '../../ui/layout';
import { type Holder, loadEntry, type Policies, type PolicyText } from './model';
import { askForName, LinkTo } from './names';
import { createPolicy, editPolicy } from './policy-editor';

interface Row {
  name: string;
  inline?: PolicyText;
}

async function findInline(holder: Holder, name: string): Promise<PolicyText | undefined> {
  const held = await ('user' in holder
    ? loadEntry<Policies>('users', holder.user)
    : loadEntry<Policies>('groups', holder.group));
  return held.inline_policies.find((policy) => policy.name === name);
}

function createInline(holder: Holder) {
  return createPolicy(async (name) => {
    if (await findInline(holder, name)) {
      throw new Error('An inline policy of this name exists already.');
    }
  }, holder);
}

export function Detach({ name, holder }: { name: string; holder: Holder }) {
  return (
    <Action
      label={`Detach ${name} from ${Object.values(holder)}`}
      run={() => adminPost('policies/detach', { name, ...holder })}
    >
      Detach
    </Action>
  );
}

function InlineActions({ policy, holder }: { policy: PolicyText; holder: Holder }) {
  const { name } = policy;
  const edit = async () => editPolicy((await findInline(holder, name)) ?? policy, holder);
  const remove = () =>
    askToConfirm(`Delete ${name}?`, 'Its text is not kept.', 'Delete for good', () =>
      adminPost('policies/delete', { name, ...holder }),
    );
  return (
    <>
      <Action label={`Edit ${name}`} run={edit}>
        Edit
      </Action>
      <Action tone="danger" label={`Delete policy ${name}`} run={remove}>
        Delete policy
      </Action>
    </>
  );
}

export function HeldPolicies({ holder, held }: { holder: Holder; held: Policies }) {
  const attach = () =>
    askForName('Attach a policy', 'policy', 'Attach', (name) =>
      adminPost('policies/attach', { name, ...holder }),
    );
  const actions = (
    <>
      <Action run={attach}>Attach a policy</Action>
      <Action run={() => createInline(holder)}>New inline policy</Action>
    </>
  );
  const rows: Row[] = [
    ...held.policies.map((name) => ({ name })),
    ...held.inline_policies.map((inline) => ({ name: inline.name, inline })),
  ];
  return (
    <Card title="Policies" actions={actions}>
      <Table
        items={rows}
        keyOf={({ name, inline }) => `${!inline} ${name}`}
        empty="It has no policy of its own."
        columns={[
          {
            heading: 'Policy',
            cell: ({ name, inline }) =>
              inline ? <Name>{name}</Name> : <LinkTo kind="policy" name={name} />,
          },
          { heading: 'Kind', cell: ({ inline }) => (inline ? 'Inline' : 'Managed') },
          {
            heading: '',
            kind: 'actions',
            cell: ({ name, inline }) =>
              inline ? (
                <InlineActions policy={inline} holder={holder} />
              ) : (
                <Detach name={name} holder={holder} />
              ),
          },
        ]}
      />
    </Card>
  );
}
