// The mark on whatever is public.

import { Badge } from './layout';

export function PublicMark({ on }: { on?: { isPublic?: boolean } | null }) {
  return on?.isPublic ? (
    <>
      {' '}
      <Badge tone="warn">Public</Badge>
    </>
  ) : null;
}
