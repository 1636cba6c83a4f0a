// One bucket: its objects, and its settings.

import type { ComponentType } from 'preact';
import { Tabs, Title } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import { Link, type Place } from '../../ui/place';
import { PublicMark } from '../../ui/public-mark';
import { ObjectsTab } from '../objects/browser';
import { AccessTab } from './access';
import { type Bucket, loadBucket } from './catalog';
import { GeneralTab } from './general';
import { LifecycleTab } from './lifecycle';
import { PolicyTab } from './policy';
import { ReplicationTab } from './replication';
import { WebsiteTab } from './website';

const REFRESH_MS = 15_000;

/** The tab without a name is the objects', which need not wait for the bucket's description. */
const TABS: { name?: string; words: string; Content?: ComponentType<{ bucket: Bucket }> }[] = [
  { words: 'Objects' },
  { name: 'settings', words: 'Settings', Content: GeneralTab },
  { name: 'access', words: 'Access', Content: AccessTab },
  { name: 'policy', words: 'Policy', Content: PolicyTab },
  { name: 'lifecycle', words: 'Lifecycle', Content: LifecycleTab },
  { name: 'replication', words: 'Replication', Content: ReplicationTab },
  { name: 'website', words: 'Website', Content: WebsiteTab },
];

export function BucketPage({ place }: { place: Place }) {
  const name = place.bucket ?? '';
  const bucket = useLoad(() => loadBucket(name), [name], REFRESH_MS);
  const shown = TABS.find((tab) => tab.name === place.tab) ?? TABS[0];
  const Content = shown?.Content;
  const tabs = TABS.map((tab) => ({
    words: tab.words,
    to: { page: 'bucket', bucket: name, tab: tab.name },
    current: tab === shown,
  }));
  if (bucket.value === null) {
    return (
      <>
        <Title text={name} />
        <p>
          No bucket has this name. <Link to={{ page: 'buckets' }}>See the buckets</Link>
        </p>
      </>
    );
  }
  return (
    <>
      <Title
        text={
          <>
            {name}
            <PublicMark on={bucket.value} />
          </>
        }
      />
      <Tabs label="This bucket" tabs={tabs} />
      {Content ? (
        <Loaded from={bucket}>{(value) => value && <Content key={name} bucket={value} />}</Loaded>
      ) : (
        <ObjectsTab bucket={name} place={place} />
      )}
    </>
  );
}
