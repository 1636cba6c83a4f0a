// The buckets that a user owns or has been granted, and the quota on those that it owns.

import { adminGet, adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask } from '../../ui/dialog';
import { Choice, Field, tidy } from '../../ui/fields';
import { formatSize, readSize, writeExactSize } from '../../ui/format';
import { Card, Name } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { Link } from '../../ui/place';
import { Listing } from './listing';
import { loadList, requireFree } from './model';
import { NameField } from './names';

const ACCESS: [string, string][] = [
  ['read-write', 'Read and write'],
  ['read-only', 'Read only'],
];

interface Bucket {
  name: string;
  owner: string;
  logical_bytes: number;
  grants: Record<string, string>;
}

interface Quota {
  user: string;
  quota_bytes: number;
  used_bytes: number;
}

async function load(user: string) {
  const [buckets, quotas] = await Promise.all([
    loadList<Bucket>('buckets'),
    adminGet<{ users: Quota[] }>('quotas'),
  ]);
  return {
    buckets: buckets.filter(({ owner, grants }) => owner === user || Object.hasOwn(grants, user)),
    quota: quotas.users.find((each) => each.user === user && each.quota_bytes),
  };
}

function createBucket(owner: string) {
  return ask({
    title: `A new bucket for ${owner}`,
    content: <Field label="Name" name="name" required hint="The user will own it." />,
    verb: 'Create',
    act: async ({ name }) => {
      await requireFree('buckets', 'bucket', tidy(name));
      await adminPost('buckets/create', { bucket: tidy(name), owner });
    },
  });
}

function grant(user: string) {
  return ask({
    title: `Grant ${user} a bucket`,
    content: (
      <>
        <NameField label="Bucket" list="buckets" />
        <Choice label="Access" name="access" choices={ACCESS} />
      </>
    ),
    verb: 'Grant',
    act: ({ name, access }) => adminPost('buckets/allow', { bucket: tidy(name), user, access }),
  });
}

function setQuota(user: string, bytes?: number) {
  return ask({
    title: `The quota of ${user}`,
    content: (
      <Field
        label="Size"
        name="size"
        defaultValue={bytes ? writeExactSize(bytes) : ''}
        hint="Such as 500 GiB, for all buckets that the user owns. Leave it empty for no quota."
      />
    ),
    verb: 'Save',
    act: ({ size }) =>
      tidy(size)
        ? adminPost('quotas/set', { user, size_bytes: readSize(size) })
        : adminPost('quotas/remove', { user }),
  });
}

function QuotaLine({ user, quota }: { user: string; quota?: Quota }) {
  return (
    <div class="row">
      {quota
        ? `It uses ${formatSize(quota.used_bytes)} of its quota of ${formatSize(quota.quota_bytes)}.`
        : 'It has no quota.'}
      <Action run={() => setQuota(user, quota?.quota_bytes)}>Set the quota</Action>
    </div>
  );
}

export function UserBuckets({ user }: { user: string }) {
  const loading = useLoad(() => load(user), [user]);
  const actions = (
    <>
      <Action run={() => grant(user)}>Grant a bucket</Action>
      <Action run={() => createBucket(user)}>New bucket</Action>
    </>
  );
  const link = ({ name }: Bucket) => (
    <Link to={{ page: 'bucket', bucket: name }}>
      <Name>{name}</Name>
    </Link>
  );
  const access = ({ owner, grants }: Bucket) =>
    owner === user ? 'Owner' : new Map(ACCESS).get(grants[user] ?? '');
  const revoke = ({ name: bucket, owner }: Bucket) =>
    owner !== user && (
      <Action
        label={`Revoke ${bucket}`}
        run={() => adminPost('buckets/disallow', { bucket, user })}
      >
        Revoke
      </Action>
    );
  return (
    <Card title="Buckets" actions={actions}>
      <Loaded from={loading}>
        {({ buckets, quota }) => (
          <>
            <Listing
              noun="buckets"
              items={buckets}
              keyOf={({ name }) => name}
              empty="It owns no bucket and has no grant. A policy may still let it in."
              columns={[
                { heading: 'Bucket', cell: link },
                { heading: 'Access', cell: access },
                { heading: 'Size', kind: 'number', cell: (it) => formatSize(it.logical_bytes) },
                { heading: '', kind: 'actions', cell: revoke },
              ]}
            />
            <QuotaLine user={user} quota={quota} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
