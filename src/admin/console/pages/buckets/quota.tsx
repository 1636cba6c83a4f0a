// A bucket's quota, which only root can see and set.

import { adminPost } from '../../api/admin';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { Field } from '../../ui/fields';
import { formatSize, readSize, writeExactSize } from '../../ui/format';
import { Card } from '../../ui/layout';
import type { Details } from './catalog';

/** The metrics warn at the same share. */
const NEARLY_FULL = 0.9;

function usedBytes(details: Details): number {
  return details.logical_bytes + details.upload_bytes;
}

async function confirmIfFull(details: Details, bytes: number): Promise<boolean> {
  if (bytes > usedBytes(details)) {
    return true;
  }
  const used = formatSize(usedBytes(details));
  const message = `It holds ${used}, so writes that add bytes will be refused. Nothing is deleted.`;
  return !!(await askToConfirm('The bucket will be full', message, 'Set it anyway', () => {}));
}

function askToSet(details: Details) {
  const present = details.quota_bytes ? writeExactSize(details.quota_bytes) : '';
  return ask({
    title: `The quota of ${details.name}`,
    content: (
      <Field label="Size" name="size" required defaultValue={present} hint="Such as 500 GiB." />
    ),
    verb: 'Save',
    confirm: ({ size }) => confirmIfFull(details, readSize(size)),
    act: ({ size }) =>
      adminPost('quotas/set', { bucket: details.name, size_bytes: readSize(size) }),
  });
}

function askToRemove({ name }: Details) {
  const message = `Only its owner's quota, if there is one, will limit ${name}.`;
  return askToConfirm('Remove the quota', message, 'Remove', () =>
    adminPost('quotas/remove', { bucket: name }),
  );
}

export function QuotaUse(details: Details) {
  if (!details.quota_bytes) {
    return null;
  }
  const share = usedBytes(details) / details.quota_bytes;
  const warning = share >= NEARLY_FULL ? 'warn' : undefined;
  return (
    <span class={share >= 1 ? 'bad' : warning}>
      {Math.floor(100 * share)}% of {formatSize(details.quota_bytes)}
    </span>
  );
}

export function QuotaCard({ details }: { details: Details }) {
  const actions = (
    <>
      <Action run={() => askToSet(details)}>Set the quota</Action>
      {details.quota_bytes && <Action run={() => askToRemove(details)}>Remove the quota</Action>}
    </>
  );
  return (
    <Card title="Quota" actions={actions}>
      {details.quota_bytes ? (
        <p>
          <QuotaUse {...details} /> is used. Old versions and unfinished uploads count.
        </p>
      ) : (
        <p>The bucket has no quota of its own.</p>
      )}
    </Card>
  );
}
