// The operator's page of users, groups, policies, keys and the audit trail.

import type { ComponentType } from 'preact';
import { Tabs } from '../../ui/layout';
import type { Place } from '../../ui/place';
import { AuditTrail } from './audit';
import { GroupList, GroupPage } from './groups';
import { KeyList } from './keys';
import './people.css';
import { PolicyList, PolicyPage } from './policies';
import { UserPage } from './user';
import { UserList } from './users';

interface Part {
  tab: string;
  words: string;
  List: ComponentType<{ place: Place }>;
  Entry?: ComponentType<{ name: string }>;
}

const USERS: Part = { tab: 'users', words: 'Users', List: UserList, Entry: UserPage };
const PARTS: Part[] = [
  USERS,
  { tab: 'groups', words: 'Groups', List: GroupList, Entry: GroupPage },
  { tab: 'policies', words: 'Policies', List: PolicyList, Entry: PolicyPage },
  { tab: 'keys', words: 'Keys', List: KeyList },
  { tab: 'audit', words: 'Audit trail', List: AuditTrail },
];

export function PeoplePage({ place }: { place: Place }) {
  const part = PARTS.find(({ tab }) => tab === place.tab) ?? USERS;
  const tabs = PARTS.map(({ tab, words }) => ({
    words,
    to: { page: 'people', tab },
    current: tab === part.tab,
  }));
  return (
    <>
      <Tabs label="People" tabs={tabs} />
      {place.name && part.Entry ? (
        <part.Entry key={place.name} name={place.name} />
      ) : (
        <part.List place={place} />
      )}
    </>
  );
}
