// What the admin commands say about users, groups, policies and keys.

import { adminGet } from '../../api/admin';
import { escapeUri } from '../../api/signer';
import type { Place } from '../../ui/place';

export interface User {
  name: string;
  enabled: boolean;
  access_key: string | null;
  old_access_key: string | null;
  email: string | null;
  can_create_buckets: boolean;
  confined: boolean;
  holds_account: string | null;
  created: string;
}

export interface Key {
  access_key: string;
  user: string;
  enabled: boolean;
  expires: string | null;
  last_used: string | null;
  own_policy: boolean;
  self_made: boolean;
  description: string | null;
}

export interface PolicyText {
  name: string;
  document: string;
  dialect: 'aws' | 'minio';
}

export interface Policies {
  policies: string[];
  inline_policies: PolicyText[];
}

export interface UserDetail extends User, Policies {
  groups: string[];
  boundary: string | null;
  keys: Key[];
}

/** Who has a policy, in the fields that the commands take. */
export type Holder = { user: string } | { group: string };

export const BUILT_IN_POLICIES = [
  'aws:AdministratorAccess',
  'aws:AmazonS3FullAccess',
  'aws:AmazonS3ReadOnlyAccess',
  'aws:IAMFullAccess',
  'aws:IAMReadOnlyAccess',
];

const TABS = { user: 'users', group: 'groups', policy: 'policies' };
export type Kind = keyof typeof TABS;

export function placeOf(kind: Kind, name?: string): Place {
  return { page: 'people', tab: TABS[kind], name };
}

export async function loadList<T>(list: string): Promise<T[]> {
  return (await adminGet<Record<string, T[]>>(list))[list] ?? [];
}

export async function loadNames(list: string): Promise<string[]> {
  return (await loadList<{ name: string }>(list)).map(({ name }) => name);
}

export async function loadEntry<T>(list: string, name: string): Promise<T> {
  // A browser resolves these in a path, and the broken signature would end the session.
  if (/^\.\.?$/.test(name)) {
    throw new Error(`A browser cannot ask for the name “${name}”. Use talus admin.`);
  }
  return adminGet(`${list}/${escapeUri(name)}`);
}

/** Some commands succeed for a name that is taken, so that a script can repeat them. */
export async function requireFree(list: string, noun: string, name: string): Promise<void> {
  if ((await loadNames(list)).includes(name)) {
    throw new Error(`A ${noun} of this name exists already.`);
  }
}
