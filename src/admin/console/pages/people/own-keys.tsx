// This page is being written.

import type { Place } from '../../ui/place';

export function OwnKeysPage(_: { place: Place }) {
  return null;
}
