// The same calls on Deno and on Node. On Node, the module comes from where NODE_PATH says.

import {createRequire} from 'node:module';

export function openKv(location) {
  if (globalThis.Deno) {
    return globalThis.Deno.openKv(location);
  }
  return createRequire(import.meta.url)('@deno/kv').openKv(location);
}
