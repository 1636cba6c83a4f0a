// Serving a bucket as a website.

import { loadSettings } from '../../api/admin';
import type { XmlMembers } from '../../api/xml';
import { Action } from '../../ui/action';
import { type Answers, ask, askToConfirm } from '../../ui/dialog';
import { Field } from '../../ui/fields';
import { countOf } from '../../ui/format';
import { Card, Facts } from '../../ui/layout';
import { Loaded, useLoad } from '../../ui/load';
import type { Bucket } from './catalog';
import { isSame, listAt, textAt, withEdits } from './document';
import { askToPublish } from './public-access';
import {
  changedMeanwhile,
  deleteSetting,
  Permitted,
  putSetting,
  readSetting,
  useSetting,
} from './setting';

const PATHS = {
  index: 'IndexDocument/Suffix',
  error: 'ErrorDocument/Key',
  host: 'RedirectAllRequestsTo/HostName',
};

function isWebsite(site: XmlMembers): boolean {
  return Object.keys(site).length > 0;
}

function describeRouting(site: XmlMembers): string {
  const count = listAt(site, 'RoutingRules/RoutingRule').length;
  return count ? `${countOf(count, 'rule')}, which only an S3 client changes` : '';
}

async function requireUnchanged(bucket: string, old: XmlMembers): Promise<void> {
  if (!isSame(await readSetting(bucket, 'website'), old)) {
    throw changedMeanwhile('the website');
  }
}

function SiteFields({ site }: { site: XmlMembers }) {
  const host = textAt(site, PATHS.host);
  if (host) {
    return <Field label="Redirect every request to" name="host" required defaultValue={host} />;
  }
  return (
    <>
      <Field
        label="Index page"
        name="index"
        required
        defaultValue={textAt(site, PATHS.index) || 'index.html'}
        hint="A request for a folder gets the object of this name in it."
      />
      <Field
        label="Error page"
        name="error"
        defaultValue={textAt(site, PATHS.error)}
        hint="A key, such as 404.html. Leave it empty for a plain message."
      />
    </>
  );
}

function askToEdit(bucket: string, site: XmlMembers) {
  const act = async (answers: Answers) => {
    await requireUnchanged(bucket, site);
    await putSetting(bucket, 'website', withEdits(site, PATHS, answers));
  };
  const content = <SiteFields site={site} />;
  return ask({ title: `The website of ${bucket}`, content, verb: 'Save', act });
}

function askToStop(bucket: string, site: XmlMembers) {
  const rules = describeRouting(site) && ' Its routing rules are deleted.';
  const message = `The objects stay, and what is public can still be read through S3.${rules}`;
  return askToConfirm('Stop the website', message, 'Stop', async () => {
    await requireUnchanged(bucket, site);
    await deleteSetting(bucket, 'website');
  });
}

/** The host name picks the bucket. Only under localhost does one resolve without DNS. */
function Address({ bucket, listener }: { bucket: string; listener: string | null }) {
  if (!listener) {
    return (
      <p class="warn">
        This node serves no websites, since it was started without <code>--website-listen</code>.
      </p>
    );
  }
  const { protocol, port } = new URL(listener);
  const hasDots = bucket.includes('.');
  const isLocal = /^(localhost|127\.0\.0\.1|\[::1\])$/.test(location.hostname);
  const local = `${protocol}//${bucket}.localhost${port && `:${port}`}/`;
  return (
    <>
      <p class="name">
        Point the host name {hasDots ? bucket : `${bucket}.YOUR-DOMAIN`} at this node's listener for
        websites, {listener}.
      </p>
      {isLocal && !hasDots && (
        <p class="name">
          On the node's own machine, it is at{' '}
          <a href={local} target="_blank" rel="noreferrer">
            {local}
          </a>
        </p>
      )}
    </>
  );
}

function Site({ bucket, site }: { bucket: Bucket; site: XmlMembers }) {
  const settings = useLoad(loadSettings, []);
  const host = textAt(site, PATHS.host);
  return (
    <>
      <Facts
        facts={[
          ['Redirects to', host],
          ['Index page', textAt(site, PATHS.index)],
          ['Error page', textAt(site, PATHS.error)],
          ['Routing', describeRouting(site)],
        ]}
      />
      <Loaded from={settings}>
        {({ website_url }) => <Address bucket={bucket.name} listener={website_url} />}
      </Loaded>
      {bucket.isPublic === false && !host && (
        <div class="row">
          <p class="warn">The bucket is not public, and visitors get only what anybody may read.</p>
          <Action run={() => askToPublish(bucket.name)}>Let anybody read</Action>
        </div>
      )}
    </>
  );
}

export function WebsiteTab({ bucket }: { bucket: Bucket }) {
  const actions = (site: XmlMembers) => (
    <>
      <Action tone="primary" run={() => askToEdit(bucket.name, site)}>
        {isWebsite(site) ? 'Edit the website' : 'Make it a website'}
      </Action>
      {isWebsite(site) && (
        <Action tone="danger" run={() => askToStop(bucket.name, site)}>
          Stop the website
        </Action>
      )}
    </>
  );
  return (
    <Permitted from={useSetting(bucket.name, 'website')} what="website settings">
      {(site) => (
        <Card title="Website" actions={actions(site)}>
          {isWebsite(site) ? (
            <Site bucket={bucket} site={site} />
          ) : (
            <p class="faint">The bucket is not a website.</p>
          )}
        </Card>
      )}
    </Permitted>
  );
}
