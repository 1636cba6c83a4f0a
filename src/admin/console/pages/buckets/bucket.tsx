// One bucket: its objects, and its settings.

import { Title } from '../../ui/layout';
import type { Place } from '../../ui/place';
import { ObjectsTab } from '../objects/browser';

export function BucketPage({ place }: { place: Place }) {
  const bucket = place.bucket ?? '';
  return (
    <>
      <Title text={bucket} />
      <ObjectsTab bucket={bucket} place={place} />
    </>
  );
}
