// Who may use a bucket: the public, users with a grant, and those that its ACL names.

import { s3 } from '../../api/s3';
import type { XmlMembers } from '../../api/xml';
import { Action } from '../../ui/action';
import { askToConfirm } from '../../ui/dialog';
import { Card, type Column, Name, Table } from '../../ui/layout';
import type { Bucket } from './catalog';
import { listAt, textAt } from './document';
import { GrantsCard } from './grants';
import { PublicAccessCard } from './public-access';
import { Permitted, requestFor, useSetting } from './setting';

const GROUPS: Record<string, string> = {
  AllUsers: 'Anybody, without keys',
  AuthenticatedUsers: 'Every user',
};
const PERMISSIONS: Record<string, string> = {
  READ: 'List',
  WRITE: 'Write and delete',
  READ_ACP: 'Read the ACL',
  WRITE_ACP: 'Change the ACL',
  FULL_CONTROL: 'List, write, delete and change the ACL',
};

function Grantee({ grant }: { grant: XmlMembers }) {
  const group = GROUPS[textAt(grant, 'Grantee/URI').replace(/.*\//, '')];
  return group ? <span class="warn">{group}</span> : <Name>{textAt(grant, 'Grantee/ID')}</Name>;
}

const COLUMNS: Column<XmlMembers>[] = [
  { heading: 'Who', cell: (grant) => <Grantee grant={grant} /> },
  { heading: 'May', cell: (grant) => PERMISSIONS[textAt(grant, 'Permission')] },
];

function askToReset(bucket: string) {
  const message =
    "The bucket's ACL will name only its owner. The ACLs of objects stay as they are.";
  return askToConfirm('Make the ACL private', message, 'Make it private', () =>
    s3({ ...requestFor('PUT', bucket, 'acl'), headers: { 'x-amz-acl': 'private' } }),
  );
}

function AclCard({ bucket }: { bucket: string }) {
  const acl = useSetting(bucket, 'acl');
  const others = listAt(acl.value ?? {}, 'AccessControlList/Grant').filter(
    (grant) => textAt(grant, 'Grantee/ID') !== textAt(acl.value ?? {}, 'Owner/ID'),
  );
  const reset = <Action run={() => askToReset(bucket)}>Make the ACL private</Action>;
  return (
    <Card title="ACL" actions={others.length > 0 && reset}>
      <Permitted from={acl} what="ACL">
        {() => (
          <Table
            columns={COLUMNS}
            items={others}
            keyOf={(grant) => JSON.stringify(grant)}
            empty="It names nobody but the owner."
          />
        )}
      </Permitted>
    </Card>
  );
}

export function AccessTab({ bucket }: { bucket: Bucket }) {
  return (
    <>
      <PublicAccessCard bucket={bucket} />
      {bucket.details ? (
        <GrantsCard details={bucket.details} />
      ) : (
        <p class="faint">Only the operator sees and gives grants. A policy can let users in too.</p>
      )}
      <AclCard bucket={bucket.name} />
    </>
  );
}
