// The mark on whatever is public.

import { Badge } from '../../ui/layout';
import type { Bucket } from './catalog';

export function PublicMark({ bucket }: { bucket?: Bucket | null }) {
  return bucket?.isPublic ? (
    <>
      {' '}
      <Badge tone="warn">Public</Badge>
    </>
  ) : null;
}
