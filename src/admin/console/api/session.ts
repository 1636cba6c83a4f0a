// Who is signed in. The keys last as long as the tab, and signing out in one tab ends all of them.

import { createStore } from '../ui/store';
import type { Keys } from './signer';
import { hasCode, messageOf, Refusal } from './transport';

const STORAGE_NAME = 'talus-session';
const DEAD_KEYS = [
  'ExpiredToken',
  'InvalidAccessKeyId',
  'InvalidClientTokenId',
  'InvalidToken',
  'SignatureDoesNotMatch',
];

export interface Session {
  keys: Keys;
  name: string;
  /** Only the root keys can use the admin commands. */
  isRoot: boolean;
  /** In Unix milliseconds, for temporary keys. */
  expires?: number;
}

export const session = createStore<Session | null>(
  JSON.parse(sessionStorage.getItem(STORAGE_NAME) ?? 'null'),
);
/** Why the last session ended, unless the user ended it. */
export const endedBecause = createStore('');

const otherTabs = new BroadcastChannel(STORAGE_NAME);
otherTabs.onmessage = () => end('You signed out in another tab.');

function end(reason: string): void {
  sessionStorage.removeItem(STORAGE_NAME);
  endedBecause.set(reason);
  session.set(null);
}

export function begin(begun: Session): void {
  sessionStorage.setItem(STORAGE_NAME, JSON.stringify(begun));
  endedBecause.set('');
  session.set(begun);
}

export function signOut(): void {
  otherTabs.postMessage('sign-out');
  end('');
}

/** Runs a request with the session's keys, and ends the session if they no longer work. */
export async function withKeys<T>(request: (keys: Keys) => Promise<T>): Promise<T> {
  const current = session.get();
  if (!current) {
    throw new Refusal('SignedOut', 'You have signed out.');
  }
  try {
    return await request(current.keys);
  } catch (error) {
    if (hasCode(error, ...DEAD_KEYS) && session.get() === current) {
      end(`Your keys no longer work. ${messageOf(error)}`);
    }
    throw error;
  }
}
