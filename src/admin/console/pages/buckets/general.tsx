// What a bucket holds, its versioning and its quota, and the way to delete it.

import { Action } from '../../ui/action';
import { formatCount, formatSize } from '../../ui/format';
import { Card, Facts } from '../../ui/layout';
import { go } from '../../ui/place';
import type { Bucket, Details } from './catalog';
import { askToDelete } from './delete';
import { QuotaCard } from './quota';
import { VersioningCard } from './versioning';

function ContentsCard({ details }: { details: Details }) {
  const size = formatSize(details.logical_bytes);
  const remark = ', with the old versions. The sizes of folders count only current objects.';
  return (
    <Card title="Contents">
      <Facts
        facts={[
          ['Owner', details.owner],
          ['Objects', formatCount(details.objects)],
          [
            'Old versions and delete markers',
            details.old_versions > 0 && formatCount(details.old_versions),
          ],
          ['Size', details.old_versions ? size + remark : size],
          ['Unfinished uploads', details.upload_bytes > 0 && formatSize(details.upload_bytes)],
        ]}
      />
    </Card>
  );
}

export function GeneralTab({ bucket: { name, details } }: { bucket: Bucket }) {
  const remove = async () => {
    if (await askToDelete(name)) {
      go({ page: 'buckets' }, { replace: true });
    }
  };
  return (
    <>
      {details && <ContentsCard details={details} />}
      <VersioningCard bucket={name} />
      {details ? (
        <QuotaCard details={details} />
      ) : (
        <p class="faint">Only the operator sees a bucket's size and quota.</p>
      )}
      <div class="row">
        <Action tone="danger" run={remove}>
          Delete the bucket
        </Action>
      </div>
    </>
  );
}
