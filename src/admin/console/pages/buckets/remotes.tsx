// The other servers that buckets can replicate to. Only root can see and change them.

import { adminGet, adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { type Answers, ask, askToConfirm } from '../../ui/dialog';
import { Field, TextArea, tidy } from '../../ui/fields';
import { Card, type Column, Name, Table } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { showDone, showProblem } from '../../ui/notice';

interface Remote {
  name: string;
  url: string;
  region: string;
  access_key: string;
  own_authority: boolean;
}

async function loadRemotes(): Promise<Remote[]> {
  return (await adminGet<{ remotes: Remote[] }>('remotes')).remotes;
}

export async function loadRemoteChoices(): Promise<[string, string][]> {
  const remotes = await loadRemotes();
  if (remotes.length === 0) {
    throw new Error('Add a remote first.');
  }
  return remotes.map(({ name }) => [name, name]);
}

async function save(answers: Answers, old?: Remote): Promise<void> {
  const given = Object.entries(answers).map(([field, text]) => [field, tidy(text) || undefined]);
  const name = tidy(answers.name);
  // The command would replace the keys that other buckets rely on.
  if (!old && (await loadRemotes()).some((remote) => remote.name === name)) {
    throw new Error(`The remote ${name} exists already.`);
  }
  const { warning } = await adminPost<{ warning?: string }>(
    'remotes/add',
    Object.fromEntries(given),
  );
  if (warning) {
    showProblem(`The remote ${name} was saved, but does not work yet. ${warning}`);
  } else {
    showDone(`The remote ${name} answers, and takes the keys.`);
  }
}

function askToSave(old?: Remote) {
  return ask({
    title: old ? `New keys for ${old.name}` : 'Add a remote',
    content: (
      <>
        <Field label="Name" name="name" required readOnly={!!old} defaultValue={old?.name} />
        <Field
          label="Address"
          name="url"
          required
          readOnly={!!old}
          defaultValue={old?.url}
          hint="Such as https://s3.example.org. Only https keeps objects secret on the way."
        />
        <Field label="Access key" name="access_key" required defaultValue={old?.access_key} />
        <Field label="Secret key" name="secret_key" type="password" required />
        <Field label="Region" name="region" defaultValue={old?.region ?? 'us-east-1'} />
        <TextArea
          label="Its certificate authority, in PEM"
          name="authority"
          rows={2}
          required={old?.own_authority}
          hint="Leave it empty if the system's authorities vouch for the server."
        />
      </>
    ),
    verb: 'Save',
    act: (answers) => save(answers, old),
  });
}

function askToRemove({ name }: Remote) {
  const message = 'Talus forgets its keys. Nothing is deleted there.';
  return askToConfirm(`Remove ${name}`, message, 'Remove the remote', () =>
    adminPost('remotes/remove', { name }),
  );
}

const COLUMNS: Column<Remote>[] = [
  { heading: 'Remote', cell: ({ name }) => <Name>{name}</Name> },
  { heading: 'Address', cell: ({ url }) => <Name>{url}</Name> },
  { heading: 'Access key', cell: ({ access_key }) => <Name>{access_key}</Name> },
  {
    heading: '',
    kind: 'actions',
    cell: (remote) => (
      <>
        <Action label={`New keys for ${remote.name}`} run={() => askToSave(remote)}>
          New keys
        </Action>
        <Action label={`Remove ${remote.name}`} tone="danger" run={() => askToRemove(remote)}>
          Remove
        </Action>
      </>
    ),
  },
];

export function RemotesCard() {
  return (
    <Card
      title="Remotes, for all buckets"
      actions={<Action run={() => askToSave()}>Add a remote</Action>}
    >
      <Loaded from={useLoad(loadRemotes, [])}>
        {(remotes) => (
          <Table
            columns={COLUMNS}
            items={remotes}
            keyOf={({ name }) => name}
            empty="There is none yet. A remote is another Talus, or any S3 server."
          />
        )}
      </Loaded>
    </Card>
  );
}
