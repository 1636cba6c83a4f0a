// A value that lives outside any page, and that components can follow.

import { useLayoutEffect, useState } from 'preact/hooks';

export interface Store<T> {
  get(): T;
  set(value: T): void;
  /** Returns the function that ends the watch. */
  watch(changed: () => void): () => void;
}

export function createStore<T>(first: T): Store<T> {
  const watchers = new Set<() => void>();
  let value = first;
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const changed of [...watchers]) {
        changed();
      }
    },
    watch(changed) {
      watchers.add(changed);
      return () => watchers.delete(changed);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  const [, setChanges] = useState(0);
  useLayoutEffect(() => store.watch(() => setChanges((count) => count + 1)), [store]);
  return store.get();
}
