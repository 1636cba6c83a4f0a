// What became of the last action, in a corner of every page.

import { place } from './place';
import { createStore, useStore } from './store';

const GOOD_NEWS_MS = 5000;

const notice = createStore<{ text: string; isProblem: boolean } | null>(null);
place.watch(() => notice.get()?.isProblem && notice.set(null));

/** It stays until it is dismissed, or the page is left. */
export function showProblem(text: string): void {
  notice.set({ text, isProblem: true });
}

export function showDone(text: string): void {
  const shown = { text, isProblem: false };
  notice.set(shown);
  setTimeout(() => notice.get() === shown && notice.set(null), GOOD_NEWS_MS);
}

export function Notice() {
  const shown = useStore(notice);
  return (
    <div class="notice" role="status">
      {shown && (
        <p class={shown.isProblem ? 'problem' : 'done'}>
          <span class="name">{shown.text}</span>
          <button type="button" onClick={() => notice.set(null)}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}
