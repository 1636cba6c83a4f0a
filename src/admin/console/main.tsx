// The frame around every page: who is signed in, the way to each page, and the store's verdict.

import { type ComponentType, render } from 'preact';
import { type Session, session, signOut } from './api/session';
import './console.css';
import { BucketPage } from './pages/buckets/bucket';
import { BucketsPage } from './pages/buckets/list';
import { UploadQueue } from './pages/objects/queue';
import { Alarm } from './pages/overview/alarm';
import { OverviewPage } from './pages/overview/overview';
import { OwnKeysPage } from './pages/people/own-keys';
import { PeoplePage } from './pages/people/people';
import { SignInPage } from './pages/sign-in/sign-in';
import { Name, Tabs } from './ui/layout';
import { Notice } from './ui/notice';
import { followAddress, type Place, place } from './ui/place';
import { useStore } from './ui/store';

interface Page {
  name: string;
  /** A page without these words is reached from the one that it is `under`. */
  words?: string;
  under?: string;
  onlyFor?: 'root' | 'users';
  Content: ComponentType<{ place: Place }>;
}

const PAGES: Page[] = [
  { name: 'overview', words: 'Overview', onlyFor: 'root', Content: OverviewPage },
  { name: 'buckets', words: 'Buckets', Content: BucketsPage },
  { name: 'bucket', under: 'buckets', Content: BucketPage },
  { name: 'people', words: 'People', onlyFor: 'root', Content: PeoplePage },
  { name: 'keys', words: 'My keys', onlyFor: 'users', Content: OwnKeysPage },
];

function Brand() {
  return (
    <a class="brand" href="#page=">
      <img src="/console/icon.svg" alt="" />
      Talus
    </a>
  );
}

function SignedIn({ who }: { who: Session }) {
  const here = useStore(place);
  const pages = PAGES.filter((each) => each.onlyFor !== (who.isRoot ? 'users' : 'root'));
  const page = pages.find((each) => each.name === here.page) ?? pages[0];
  const shown = page?.under ?? page?.name;
  const tabs = pages.flatMap(({ name, words }) =>
    words ? { words, to: { page: name }, current: name === shown } : [],
  );
  return (
    <>
      <header>
        <Brand />
        <Tabs label="Pages" tabs={tabs} />
        <Name>{who.name}</Name>
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </header>
      {shown !== 'overview' && <Alarm isRoot={who.isRoot} />}
      <main tabIndex={-1}>{page && <page.Content place={here} />}</main>
    </>
  );
}

function Console() {
  const who = useStore(session);
  return (
    <>
      {who ? (
        <SignedIn key={who.keys.accessKey} who={who} />
      ) : (
        <>
          <header>
            <Brand />
          </header>
          <main tabIndex={-1}>
            <SignInPage />
          </main>
        </>
      )}
      <UploadQueue />
      <Notice />
    </>
  );
}

followAddress();
render(<Console />, document.getElementById('console') ?? document.body);
