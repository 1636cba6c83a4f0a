// "My keys": an ordinary user's lasting keys, or the temporary ones of a single sign-on.

import { guessS3Address } from '../../api/admin';
import { call } from '../../api/s3';
import { type Session, session } from '../../api/session';
import { childOf, childrenOf, textOf } from '../../api/xml';
import { Action } from '../../ui/action';
import { ask, askToConfirm, showValues } from '../../ui/dialog';
import { formatDate } from '../../ui/format';
import { Badge, Card, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { useStore } from '../../ui/store';
import { KEY_COLUMNS, type KeyFacts, LAST_USE_NOTE, showPair } from './key-facts';
import { Listing } from './listing';
import './people.css';

const KINDS: Record<string, string> = {
  main: 'Main',
  old: 'Old, soon to end',
  added: 'Added',
  own: 'Made by you',
};

interface OwnKey extends KeyFacts {
  id: string;
  kind: string;
}

async function loadKeys(): Promise<OwnKey[]> {
  const members: Element[] = [];
  let Marker: string | undefined;
  do {
    const page = await call('iam:ListAccessKeys', { MaxItems: 1000, Marker });
    members.push(...childrenOf(childOf(page, 'AccessKeyMetadata'), 'member'));
    Marker = textOf(page, 'Marker');
  } while (Marker);
  return members.map((key) => ({
    id: textOf(key, 'AccessKeyId'),
    kind: textOf(key, 'Kind'),
    enabled: textOf(key, 'Status') === 'Active',
    expires: textOf(key, 'Expiration'),
    last_used: textOf(key, 'LastUsedDate'),
    own_policy: textOf(key, 'HasPolicy') === 'true',
  }));
}

async function createKey(): Promise<void> {
  const made = await ask({
    title: 'New key',
    content: <p>It can do all that you can. It may end when the operator gives you new keys.</p>,
    verb: 'Create',
    act: () => call('iam:CreateAccessKey'),
  });
  if (made) {
    await showPair('Your new key', {
      access_key: textOf(made.value, 'AccessKey/AccessKeyId'),
      secret_key: textOf(made.value, 'AccessKey/SecretAccessKey'),
    });
  }
}

function deleteKey(AccessKeyId: string) {
  const message = 'Every client that uses this key will stop working.';
  return askToConfirm(`Delete ${AccessKeyId}?`, message, 'Delete for good', () =>
    call('iam:DeleteAccessKey', { AccessKeyId }),
  );
}

function LastingKeys({ who }: { who: Session }) {
  const keys = useLoad(loadKeys, []);
  // The key of this session is not offered, so that nobody deletes the last way in.
  const ending = ({ id, kind, enabled }: OwnKey) =>
    id === who.keys.accessKey ? (
      <Badge tone="faint">Signed in with it</Badge>
    ) : (
      enabled &&
      (kind === 'own' || kind === 'added') && (
        <Action tone="danger" label={`Delete ${id}`} run={() => deleteKey(id)}>
          Delete
        </Action>
      )
    );
  return (
    <>
      <Title text="My keys">
        <Action tone="primary" run={createKey}>
          New key
        </Action>
      </Title>
      <Loaded from={keys}>
        {(items) => (
          <Card>
            <Listing
              noun="keys"
              items={items}
              keyOf={({ id }) => id}
              empty="You have no keys."
              columns={[
                { heading: 'Access key', cell: ({ id }) => <code>{id}</code> },
                { heading: 'Kind', cell: ({ kind }) => KINDS[kind] },
                ...KEY_COLUMNS,
                { heading: '', kind: 'actions', cell: ending },
              ]}
            />
            <p class="faint">The operator manages main keys and disabled ones. {LAST_USE_NOTE}</p>
          </Card>
        )}
      </Loaded>
    </>
  );
}

async function showTemporaryKeys({ keys }: Session): Promise<void> {
  const endpoint = (await guessS3Address()).origin;
  await showValues('Your temporary keys', 'A tool needs all of these.', [
    ['AWS_ACCESS_KEY_ID', keys.accessKey],
    ['AWS_SECRET_ACCESS_KEY', keys.secretKey],
    ['AWS_SESSION_TOKEN', keys.sessionToken ?? ''],
    ['AWS_ENDPOINT_URL', endpoint],
  ]);
}

function TemporaryKeys({ who, expires }: { who: Session; expires: number }) {
  return (
    <>
      <Title text="My keys">
        <Action tone="primary" run={() => showTemporaryKeys(who)}>
          Show temporary keys
        </Action>
      </Title>
      <Card>
        <p>
          Single sign-on gives you no lasting keys. Your temporary ones work until{' '}
          {formatDate(expires)}, even if you sign out. Sign in again for new ones.
        </p>
      </Card>
    </>
  );
}

export function OwnKeysPage() {
  const who = useStore(session);
  if (!who) {
    return null;
  }
  return who.expires ? (
    <TemporaryKeys who={who} expires={who.expires} />
  ) : (
    <LastingKeys who={who} />
  );
}
