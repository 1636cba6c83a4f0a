// The place in the console, which is in the address, so that reloading and Back return to it.

import type { ComponentChildren } from 'preact';
import { createStore } from './store';

/** `page` picks the page, which gives the other fields their meaning. */
export type Place = Record<string, string | undefined>;

const RESTORE_MS = 3000;

function readPlace(): Place {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export const place = createStore(readPlace());

export function addressOf(target: Place): string {
  const fields = Object.entries(target).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `#${new URLSearchParams(fields)}`;
}

/** With `replace`, Back does not return to the place that is left. */
export function go(target: Place, { replace = false } = {}): void {
  if (replace) {
    history.replaceState(history.state, '', addressOf(target));
    place.set(readPlace());
  } else {
    location.hash = addressOf(target);
  }
}

export function Link(props: { to: Place; current?: boolean; children: ComponentChildren }) {
  return (
    <a href={addressOf(props.to)} aria-current={props.current ? 'page' : undefined}>
      {props.children}
    </a>
  );
}

let restoring: ResizeObserver | undefined;

/** A page is short until its content has come, so this scrolls again each time that it grows. */
function restoreScroll(): void {
  const top: number = history.state?.top ?? 0;
  const observer = new ResizeObserver(() => scrollTo({ top }));
  restoring?.disconnect();
  restoring = observer;
  observer.observe(document.body);
  setTimeout(() => stopRestoring(observer), top ? RESTORE_MS : 0);
  scrollTo({ top });
}

function stopRestoring(observer = restoring): void {
  observer?.disconnect();
  if (restoring === observer) {
    restoring = undefined;
  }
}

function keepScroll(): void {
  if (!restoring) {
    history.replaceState({ top: scrollY }, '');
  }
}

export function followAddress(): void {
  history.scrollRestoration = 'manual';
  for (const name of ['wheel', 'keydown', 'pointerdown']) {
    addEventListener(name, () => stopRestoring(), { passive: true });
  }
  addEventListener('scrollend', keepScroll);
  addEventListener('click', keepScroll, { capture: true });
  addEventListener('hashchange', () => {
    place.set(readPlace());
    document.querySelector('main')?.focus({ preventScroll: true });
    restoreScroll();
  });
  restoreScroll();
}
