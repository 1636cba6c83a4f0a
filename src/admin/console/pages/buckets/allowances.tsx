// The destinations for which root lets a bucket's owner write rules.

import { adminGet, adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { Choice, Field, tidy } from '../../ui/fields';
import { Card, type Column, Name, Table } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { loadRemoteChoices } from './remotes';

interface Allowance {
  remote: string;
  bucket: string;
  destination: string;
}

async function loadAllowances(bucket: string): Promise<Allowance[]> {
  const { allowed } = await adminGet<{ allowed: Allowance[] }>('replication');
  return allowed.filter((each) => each.bucket === bucket);
}

async function askToAllow(bucket: string) {
  const choices = await loadRemoteChoices();
  return ask({
    title: `Allow ${bucket} a destination`,
    content: (
      <>
        <Choice label="Remote" name="remote" choices={choices} />
        <Field label="Bucket at the remote" name="destination" required />
      </>
    ),
    verb: 'Allow',
    act: ({ remote, destination }) =>
      adminPost('remotes/allow', { name: remote, bucket, destination: tidy(destination) }),
  });
}

function askToForbid({ remote, bucket, destination }: Allowance) {
  const message = `The rules that rely on this will send nothing more to ${destination}.`;
  return askToConfirm('Forbid the destination', message, 'Forbid', () =>
    adminPost('remotes/disallow', { name: remote, bucket, destination }),
  );
}

const COLUMNS: Column<Allowance>[] = [
  { heading: 'Bucket', cell: ({ destination }) => <Name>{destination}</Name> },
  { heading: 'At', cell: ({ remote }) => <Name>{remote}</Name> },
  {
    heading: '',
    kind: 'actions',
    cell: (each) => (
      <Action label={`Forbid ${each.destination}`} tone="danger" run={() => askToForbid(each)}>
        Forbid
      </Action>
    ),
  },
];

export function AllowancesCard({ bucket }: { bucket: string }) {
  const allow = <Action run={() => askToAllow(bucket)}>Allow a destination</Action>;
  return (
    <Card title="Destinations that users may choose" actions={allow}>
      <Loaded from={useLoad(() => loadAllowances(bucket), [bucket])}>
        {(allowances) => (
          <Table
            columns={COLUMNS}
            items={allowances}
            keyOf={({ remote, destination }) => `${remote}/${destination}`}
            empty="There is none, so only root can write this bucket's rules."
          />
        )}
      </Loaded>
    </Card>
  );
}
