// This page is being written.

import type { Place } from '../../ui/place';

export function ObjectsTab(_: { bucket: string; place: Place }) {
  return null;
}
