// This page is being written.

import type { Place } from '../../ui/place';

export function OverviewPage(_: { place: Place }) {
  return null;
}
