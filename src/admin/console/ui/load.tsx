// Loads what a page shows, and loads it again without emptying the page.

import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../api/transport';
import { createStore } from './store';

export interface Loading<T> {
  /** The last answer for these inputs. It stays if a later request fails. */
  value?: T;
  error?: unknown;
}

const changes = createStore(0);
const running = new Set<Promise<unknown>>();

/** Loads everything on the page again, and waits for that. Every action ends with it. */
export async function reloadAll(): Promise<void> {
  changes.set(changes.get() + 1);
  await Promise.all(running);
}

/** `inputs` are the plain values that `load` depends on. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[], everyMs = 0): Loading<T> {
  const key = JSON.stringify(inputs);
  const latest = useRef(load);
  latest.current = load;
  const [state, setState] = useState<Loading<T> & { key?: string }>({});
  useEffect(() => {
    let attempts = 0;
    let timer = 0;
    const settle = async (attempt: number) => {
      const outcome = await latest.current().then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error }),
      );
      // A slow answer must not replace a later one.
      if (attempt === attempts) {
        setState((before) => ({ ...(before.key === key && before), ...outcome, key }));
        timer = everyMs && setTimeout(refresh, everyMs);
      }
    };
    const start = () => {
      clearTimeout(timer);
      const settled = settle(++attempts).finally(() => running.delete(settled));
      running.add(settled);
    };
    // A tab that nobody looks at costs the node nothing.
    const refresh = () => {
      if (document.hidden) {
        timer = setTimeout(refresh, everyMs);
      } else {
        start();
      }
    };
    const stopWatching = changes.watch(start);
    start();
    return () => {
      attempts++;
      clearTimeout(timer);
      stopWatching();
    };
  }, [key, everyMs]);
  return state.key === key ? state : {};
}

/** Shows the content, and above it why it is missing or out of date. */
export function Loaded<T>(props: { from: Loading<T>; children: (value: T) => ComponentChildren }) {
  const { value, error } = props.from;
  const isStale = value !== undefined && error !== undefined;
  return (
    <>
      {error !== undefined && (
        <p class="problem" role="alert">
          {messageOf(error)} {isStale && 'What is shown below is out of date. '}
          <button type="button" onClick={reloadAll}>
            Try again
          </button>
        </p>
      )}
      {value === undefined ? (
        error === undefined && <p class="faint">Loading…</p>
      ) : (
        <div class={isStale ? 'stack stale' : 'stack'}>{props.children(value)}</div>
      )}
    </>
  );
}
