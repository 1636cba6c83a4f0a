// This page is being written.

import type { Place } from '../../ui/place';

export function PeoplePage(_: { place: Place }) {
  return null;
}
