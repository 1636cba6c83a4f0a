// The queue of uploads. It lives outside any page, and one file's failure holds up no other.

import { session } from '../../../api/session';
import { hasCode, messageOf } from '../../../api/transport';
import { countOf } from '../../../ui/format';
import { reloadAll } from '../../../ui/load';
import { createStore } from '../../../ui/store';
import { isPassing, Transfer } from './transfer';

/** With two parts each, they leave two of a browser's six connections to the pages. */
const FILES_AT_ONCE = 2;
const QUEUE_FILES_MAX = 20_000;
const REDRAW_MS = 100;
const RELOAD_MS = 1000;

/** One that is `asking` or `interrupted` keeps its parts on the node. The last three keep none. */
export type State =
  'waiting' | 'sending' | 'asking' | 'interrupted' | 'failed' | 'cancelled' | 'done';

export interface Upload {
  id: number;
  transfer: Transfer;
  state: State;
  reason: string;
  stop?: AbortController;
}

export interface Source {
  /** Its path below the folder that it goes to. */
  name: string;
  file: Blob;
}

/** The uploads change in place, and the store is set again to tell of that. */
export const uploads = createStore<Upload[]>([]);
/** What became of the uploads that signing out ended. */
export const farewell = createStore('');

let lastId = 0;

function atMostEvery(ms: number, run: () => unknown): () => void {
  let isDue = false;
  const fire = () => {
    isDue = false;
    run();
  };
  return () => {
    if (!isDue) {
      isDue = true;
      setTimeout(fire, ms);
    }
  };
}

const redrawSoon = atMostEvery(REDRAW_MS, () => uploads.set(uploads.get()));
const reloadSoon = atMostEvery(RELOAD_MS, reloadAll);

export function isOpen({ state }: Upload): boolean {
  return state !== 'done' && state !== 'cancelled' && state !== 'failed';
}

function isUnstored(upload: Upload): boolean {
  return isOpen(upload) || upload.state === 'failed';
}

function enter(upload: Upload, state: State, reason = ''): void {
  Object.assign(upload, { state, reason });
  redrawSoon();
}

async function end(upload: Upload, state: State, reason: string): Promise<void> {
  // It counts as being sent meanwhile, so that no retry can race with the abort.
  enter(upload, 'sending');
  const remains = await upload.transfer.abort().then(
    () => '',
    (error: unknown) => ` Its parts are still on the node. ${messageOf(error)}`,
  );
  enter(upload, state, reason + remains);
}

function endAsCancelled(upload: Upload): Promise<void> {
  const { isCommitting } = upload.transfer;
  const doubt =
    isCommitting && upload.state !== 'asking' ? 'It may have arrived all the same.' : '';
  return end(upload, 'cancelled', doubt);
}

async function run(upload: Upload): Promise<void> {
  const stop = new AbortController();
  upload.stop = stop;
  enter(upload, 'sending');
  try {
    await upload.transfer.run(stop.signal);
    enter(upload, 'done');
  } catch (error) {
    const isTaken = hasCode(error, 'PreconditionFailed');
    if (stop.signal.aborted) {
      await endAsCancelled(upload);
    } else if (isTaken && upload.transfer.key.endsWith('/')) {
      enter(upload, 'done');
    } else if (isTaken) {
      enter(upload, 'asking');
    } else if (isPassing(error) || hasCode(error, 'InsufficientStorage')) {
      enter(upload, 'interrupted', messageOf(error));
    } else {
      await end(upload, 'failed', messageOf(error));
    }
  }
  reloadSoon();
}

function advance(): void {
  let sending = uploads.get().filter(({ state }) => state === 'sending').length;
  for (const upload of uploads.get()) {
    if (sending < FILES_AT_ONCE && upload.state === 'waiting') {
      sending++;
      run(upload).then(advance);
    }
  }
}

export function checkRoomFor(count: number): void {
  if (uploads.get().filter(isUnstored).length + count > QUEUE_FILES_MAX) {
    throw new Error(`The queue holds at most ${countOf(QUEUE_FILES_MAX, 'file')}.`);
  }
}

export function enqueue(bucket: string, folder: string, sources: Source[]): void {
  const keys = session.get()?.keys;
  if (!keys) {
    throw new Error('You have signed out.');
  }
  checkRoomFor(sources.length);
  const added = sources.map(({ name, file }): Upload => {
    const transfer = new Transfer(keys, bucket, folder + name, file, redrawSoon);
    return { id: ++lastId, transfer, state: 'waiting', reason: '' };
  });
  const isFull = uploads.get().length + added.length > QUEUE_FILES_MAX;
  farewell.set('');
  uploads.set([...uploads.get().filter((each) => !isFull || isUnstored(each)), ...added]);
  advance();
}

/** A button may be pressed twice before it is redrawn, so each of these checks the state. */
export function retry(chosen: Upload[]): void {
  for (const upload of chosen.filter(
    ({ state }) => state === 'interrupted' || state === 'failed',
  )) {
    enter(upload, 'waiting');
  }
  advance();
}

export function replace(chosen: Upload[]): void {
  for (const upload of chosen.filter(({ state }) => state === 'asking')) {
    upload.transfer.mayReplace = true;
    enter(upload, 'waiting');
  }
  advance();
}

export function cancel(chosen: Upload[]): void {
  const endings = chosen
    .filter(isOpen)
    .map((upload) => (upload.state === 'sending' ? upload.stop?.abort() : endAsCancelled(upload)));
  Promise.all(endings).then(advance);
}

export function clearEnded(): void {
  uploads.set(uploads.get().filter(isOpen));
}

session.watch(() => {
  if (session.get()) {
    return;
  }
  const unstored = uploads.get().filter(isUnstored);
  uploads.set([]);
  cancel(unstored);
  if (unstored.length > 0) {
    const count = countOf(unstored.length, 'upload');
    farewell.set(
      `Signing out ended ${count} that had not finished, from ${unstored[0]?.transfer.key} on.`,
    );
  }
});

addEventListener('beforeunload', (event) => {
  if (uploads.get().some(isOpen)) {
    event.preventDefault();
  }
});

addEventListener('pagehide', () => {
  for (const upload of uploads.get()) {
    upload.transfer.abortAtOnce();
  }
});
