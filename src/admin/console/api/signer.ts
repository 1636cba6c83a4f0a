// AWS Signature Version 4, so that the secret key never leaves the browser.

const ALGORITHM = 'AWS4-HMAC-SHA256';
const UNSIGNED = 'UNSIGNED-PAYLOAD';
const utf8 = new TextEncoder();

export interface Keys {
  accessKey: string;
  secretKey: string;
  sessionToken?: string;
}

/** A parameter that is undefined is left out. */
export type Query = Record<string, string | number | undefined>;

export interface Request {
  method: string;
  /** It is escaped. */
  path: string;
  query?: Query;
  /** The names are in lower case. */
  headers?: Record<string, string>;
  /** A Blob is not signed. */
  body?: string | Blob;
}

interface Moment {
  date: string;
  scope: string;
}

function hex(bytes: ArrayBuffer): string {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

async function sha256(content: string): Promise<string> {
  return hex(await crypto.subtle.digest('SHA-256', utf8.encode(content)));
}

async function hmac(secret: BufferSource, message: string): Promise<ArrayBuffer> {
  const shape = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', secret, shape, false, ['sign']);
  return crypto.subtle.sign('HMAC', key, utf8.encode(message));
}

export function escapeUri(content: string | number): string {
  return encodeURIComponent(content).replace(
    /[!'()*]/g,
    (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function writeQuery(query: Query): string {
  return Object.keys(query)
    .sort()
    .flatMap((name) => (query[name] === undefined ? [] : `${name}=${escapeUri(query[name])}`))
    .join('&');
}

function momentOf(service: string): Moment {
  const date = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return { date, scope: `${date.slice(0, 8)}/us-east-1/${service}/aws4_request` };
}

async function sign(keys: Keys, { date, scope }: Moment, lines: string[]): Promise<string> {
  let key: BufferSource = utf8.encode(`AWS4${keys.secretKey}`);
  for (const step of scope.split('/')) {
    key = await hmac(key, step);
  }
  return hex(await hmac(key, [ALGORITHM, date, scope, await sha256(lines.join('\n'))].join('\n')));
}

export async function signRequest(
  keys: Keys,
  service: string,
  { method, path, query = {}, headers = {}, body = '' }: Request,
): Promise<{ target: string; headers: Record<string, string> }> {
  const moment = momentOf(service);
  const bodyHash = typeof body === 'string' ? await sha256(body) : UNSIGNED;
  const sent: Record<string, string> = {
    ...headers,
    ...(keys.sessionToken && { 'x-amz-security-token': keys.sessionToken }),
    'x-amz-content-sha256': bodyHash,
    'x-amz-date': moment.date,
  };
  // A browser may change any other header, such as the charset in Content-Type.
  const names = Object.keys(sent)
    .filter((name) => name.startsWith('x-amz-'))
    .sort();
  const lines = names.map((name) => `${name}:${sent[name]?.trim().replace(/ +/g, ' ')}`);
  const signed = ['host', ...names].join(';');
  const search = writeQuery(query);
  const canonical = [method, path, search, `host:${location.host}`, ...lines, '', signed, bodyHash];
  const fields = [
    `Credential=${keys.accessKey}/${moment.scope}`,
    `SignedHeaders=${signed}`,
    `Signature=${await sign(keys, moment, canonical)}`,
  ];
  return {
    target: search ? `${path}?${search}` : path,
    headers: { ...sent, authorization: `${ALGORITHM} ${fields.join(', ')}` },
  };
}

/** Returns the path with a query that lets anybody GET it from that host. */
export async function presign(
  keys: Keys,
  service: string,
  host: string,
  { path, query }: Pick<Request, 'path' | 'query'>,
  seconds: number,
): Promise<string> {
  const moment = momentOf(service);
  const search = writeQuery({
    ...query,
    'X-Amz-Algorithm': ALGORITHM,
    'X-Amz-Credential': `${keys.accessKey}/${moment.scope}`,
    'X-Amz-Date': moment.date,
    'X-Amz-Expires': seconds,
    'X-Amz-Security-Token': keys.sessionToken,
    'X-Amz-SignedHeaders': 'host',
  });
  const lines = ['GET', path, search, `host:${host}`, '', 'host', UNSIGNED];
  return `${path}?${search}&X-Amz-Signature=${await sign(keys, moment, lines)}`;
}
