// This page is being written.

import type { Place } from '../../ui/place';

export function BucketsPage(_: { place: Place }) {
  return null;
}
