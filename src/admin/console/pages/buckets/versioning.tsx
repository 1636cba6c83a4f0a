// Whether a bucket keeps old versions, and whether it locks them.

import type { XmlMembers } from '../../api/xml';
import { Action } from '../../ui/action';
import { askToConfirm } from '../../ui/dialog';
import { countOf } from '../../ui/format';
import { Card } from '../../ui/layout';
import { textAt } from './document';
import { Permitted, putSetting, useSetting } from './setting';

const STATES: Record<string, string> = {
  '': 'Versioning is off. What is replaced or deleted is gone.',
  Enabled: 'Versioning is on. What is replaced or deleted stays as an old version.',
  Suspended: 'Versioning is suspended. Earlier versions stay, but new ones are not kept.',
};

export function askToEnableVersioning(bucket: string) {
  const message =
    'Old versions take space until they are deleted, by hand or by a lifecycle rule. ' +
    'Versioning can later be suspended, but not turned off.';
  return askToConfirm('Turn versioning on', message, 'Turn on', () =>
    putSetting(bucket, 'versioning', { Status: 'Enabled' }),
  );
}

function askToSuspend(bucket: string) {
  const message =
    'A write or a delete will then destroy the version of that key that was written while ' +
    'versioning was not on. All other versions stay.';
  return askToConfirm('Suspend versioning', message, 'Suspend', () =>
    putSetting(bucket, 'versioning', { Status: 'Suspended' }),
  );
}

function describeLock(lock: XmlMembers): string {
  const retention = (name: string) => textAt(lock, `Rule/DefaultRetention/${name}`);
  const time = retention('Days')
    ? countOf(Number(retention('Days')), 'day')
    : countOf(Number(retention('Years')), 'year');
  const mode = retention('Mode').toLowerCase();
  const term = mode && ` Each new version is locked for ${time}, in ${mode} mode.`;
  return `The bucket has object lock, so versioning stays on.${term}`;
}

export function VersioningCard({ bucket }: { bucket: string }) {
  const versioning = useSetting(bucket, 'versioning');
  const lock = useSetting(bucket, 'object-lock').value;
  const isOn = versioning.value?.Status === 'Enabled';
  const action = versioning.value && !lock?.ObjectLockEnabled && (
    <Action run={() => (isOn ? askToSuspend(bucket) : askToEnableVersioning(bucket))}>
      {isOn ? 'Suspend versioning' : 'Turn versioning on'}
    </Action>
  );
  return (
    <Card title="Versioning" actions={action}>
      <Permitted from={versioning} what="versioning">
        {(tree) => <p>{STATES[textAt(tree, 'Status')]}</p>}
      </Permitted>
      {lock?.ObjectLockEnabled && <p>{describeLock(lock)}</p>}
    </Card>
  );
}
