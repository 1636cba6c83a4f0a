// How a key is shown, to the operator and to its user alike.

import { showValues } from '../../ui/dialog';
import { formatDate } from '../../ui/format';
import { Badge, type Column } from '../../ui/layout';
import type { Key } from './model';

export type KeyFacts = Pick<Key, 'enabled' | 'expires' | 'last_used' | 'own_policy'>;

export interface NewPair {
  access_key: string;
  secret_key: string;
}

export function showPair(title: string, pair: NewPair): Promise<void> {
  return showValues(title, 'Copy the secret key now. It is never shown again.', [
    ['Access key', pair.access_key],
    ['Secret key', pair.secret_key],
  ]);
}

function KeyState({ facts }: { facts: KeyFacts }) {
  if (facts.expires && Date.parse(facts.expires) <= Date.now()) {
    return <Badge tone="bad">Expired</Badge>;
  }
  return facts.enabled ? <Badge tone="good">Enabled</Badge> : <Badge tone="bad">Disabled</Badge>;
}

export const KEY_COLUMNS: Column<KeyFacts>[] = [
  {
    heading: 'State',
    cell: (key) => (
      <span class="people-badges">
        <KeyState facts={key} />
        {key.own_policy && <Badge tone="faint">Narrowed</Badge>}
      </span>
    ),
  },
  { heading: 'Expires', cell: (key) => (key.expires ? formatDate(key.expires) : 'Never') },
  { heading: 'Last used', cell: (key) => (key.last_used ? formatDate(key.last_used) : 'Not yet') },
];

export const LAST_USE_NOTE = 'A last use is recorded at most once in 15 minutes.';
