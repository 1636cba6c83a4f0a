// The managed policies: their list, and one with its text and its holders.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { askToConfirm } from '../../ui/dialog';
import { formatCount, formatDate } from '../../ui/format';
import { Card, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { go } from '../../ui/place';
import { Detach } from './held-policies';
import { Listing } from './listing';
import {
  BUILT_IN_POLICIES,
  type Holder,
  loadEntry,
  loadList,
  type PolicyText,
  placeOf,
  requireFree,
} from './model';
import { askForName, LinkTo } from './names';
import { createPolicy, editPolicy, PolicyDocument } from './policy-editor';

interface Policy {
  name: string;
  attachments: number;
  updated: string | null;
}

type PolicyDetail = Policy & PolicyText & { users: string[]; groups: string[] };

async function create(): Promise<void> {
  const made = await createPolicy((name) => requireFree('policies', 'policy', name));
  if (made) {
    go(placeOf('policy', made.value));
  }
}

export function PolicyList() {
  const policies = useLoad(() => loadList<Policy>('policies'), []);
  return (
    <>
      <Title text="Policies">
        <Action tone="primary" run={create}>
          New policy
        </Action>
      </Title>
      <Loaded from={policies}>
        {(items) => (
          <Card>
            <Listing
              noun="policies"
              items={items}
              keyOf={({ name }) => name}
              empty="There are no policies yet."
              columns={[
                { heading: 'Name', cell: ({ name }) => <LinkTo kind="policy" name={name} /> },
                {
                  heading: 'Attachments',
                  kind: 'number',
                  cell: (it) => formatCount(it.attachments),
                },
                { heading: 'Changed', cell: ({ updated }) => updated && formatDate(updated) },
              ]}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}

function Holders({ policy, kind }: { policy: PolicyDetail; kind: 'user' | 'group' }) {
  const { name } = policy;
  const holderOf = (who: string): Holder => (kind === 'user' ? { user: who } : { group: who });
  const words = `Attach to a ${kind}`;
  const attach = () =>
    askForName(words, kind, 'Attach', (who) =>
      adminPost('policies/attach', { name, ...holderOf(who) }),
    );
  const [title, heading] = kind === 'user' ? ['Users', 'User'] : ['Groups', 'Group'];
  return (
    <Card title={title} actions={<Action run={attach}>{words}</Action>}>
      <Listing
        noun={`${kind}s`}
        items={policy[`${kind}s`]}
        keyOf={String}
        empty={`It is attached to no ${kind}.`}
        columns={[
          { heading, cell: (who) => <LinkTo kind={kind} name={who} /> },
          {
            heading: '',
            kind: 'actions',
            cell: (who) => <Detach name={name} holder={holderOf(who)} />,
          },
        ]}
      />
    </Card>
  );
}

async function deletePolicy(name: string): Promise<void> {
  const act = () => adminPost('policies/delete', { name });
  if (await askToConfirm(`Delete ${name}?`, 'Its text is not kept.', 'Delete for good', act)) {
    go(placeOf('policy'), { replace: true });
  }
}

export function PolicyPage({ name }: { name: string }) {
  const load = () => loadEntry<PolicyDetail>('policies', name);
  return (
    <Loaded from={useLoad(load, [name])}>
      {(policy) => (
        <>
          <Title text={name}>
            {!BUILT_IN_POLICIES.includes(name) && (
              <>
                <Action run={async () => editPolicy(await load())}>Edit</Action>
                <Action tone="danger" run={() => deletePolicy(name)}>
                  Delete
                </Action>
              </>
            )}
          </Title>
          <Card>
            <PolicyDocument text={policy.document} />
          </Card>
          <Holders policy={policy} kind="user" />
          <Holders policy={policy} kind="group" />
        </>
      )}
    </Loaded>
  );
}
