// Makes a link that lets anybody read one object for a while.

import { guessS3Address } from '../../api/admin';
import { call } from '../../api/s3';
import { session } from '../../api/session';
import { type Keys, presign } from '../../api/signer';
import { textOf } from '../../api/xml';
import { ask, show } from '../../ui/dialog';
import { Choice, CopyField, Field, tidy } from '../../ui/fields';
import { formatDate } from '../../ui/format';
import { inspect, requestFor, type Target } from './object';

const LIFETIMES: [string, string][] = [
  ['3600', 'An hour'],
  ['86400', 'A day'],
  ['604800', 'A week'],
];

function readAddress(typed: string, protocol: string): URL {
  const whole = typed.includes('://') ? typed : `${protocol}//${typed}`;
  const url = URL.canParse(whole) ? new URL(whole) : null;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Error('An address is like https://s3.example.com or localhost:9000.');
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new Error('The address can have a path, but no user, query or fragment.');
  }
  return url;
}

/** A link shows its access key, so it gets one of its own. A session cannot begin another. */
async function keysForLink(seconds: number): Promise<{ keys: Keys; expires?: number }> {
  const current = session.get();
  if (current?.keys.sessionToken) {
    return current;
  }
  const answer = await call('sts:GetSessionToken', { DurationSeconds: seconds });
  const field = (name: string) => textOf(answer, `Credentials/${name}`);
  const keys = {
    accessKey: field('AccessKeyId'),
    secretKey: field('SecretAccessKey'),
    sessionToken: field('SessionToken'),
  };
  return { keys, expires: Date.parse(field('Expiration')) };
}

async function makeLink(target: Target, address: URL, seconds: number) {
  const wanted = Date.now() + seconds * 1000;
  const { keys, expires } = await keysForLink(seconds);
  // The node sees the path only after the proxy has taken its own part off.
  const proxyPath = address.pathname.replace(/\/+$/, '');
  const signed = await presign(keys, 's3', address.host, requestFor(target), seconds);
  const ends = Math.min(wanted, expires ?? wanted);
  const isCutShort = ends < wanted - 60_000;
  return (
    <>
      <p>
        Whoever has this link can read the object until{' '}
        <time dateTime={new Date(ends).toISOString()}>{formatDate(ends)}</time>.
        {isCutShort && ' That is sooner than you asked, because your own keys end then.'}
        {expires === undefined && ' It ends sooner if your session does.'}
      </p>
      {proxyPath && (
        <p class="warn">
          It works only if the proxy there takes {proxyPath} off the path and passes the Host header
          on.
        </p>
      )}
      <CopyField label="Link" value={address.origin + proxyPath + signed} />
    </>
  );
}

export async function askToShare(target: Target): Promise<void> {
  const [guess] = await Promise.all([guessS3Address(), inspect(target)]);
  const made = await ask({
    title: `Share ${target.key}`,
    content: (
      <>
        <Field
          label="S3 address, as the receiver reaches it"
          name="address"
          defaultValue={guess.origin}
          required
        />
        <Choice label="Valid for" name="seconds" choices={LIFETIMES} />
      </>
    ),
    verb: 'Make a link',
    act: ({ address, seconds }) =>
      makeLink(target, readAddress(tidy(address), guess.protocol), Number(seconds)),
  });
  if (made) {
    await show(`Link to ${target.key}`, made.value);
  }
}
