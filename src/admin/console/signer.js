// AWS Signature Version 4, so that the secret key never leaves the browser.

const ALGORITHM = 'AWS4-HMAC-SHA256';
const UNSIGNED = 'UNSIGNED-PAYLOAD';
const utf8 = new TextEncoder();

function hex(bytes) {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

async function sha256(content) {
  return hex(await crypto.subtle.digest('SHA-256', utf8.encode(content)));
}

async function hmac(secret, message) {
  const shape = {name: 'HMAC', hash: 'SHA-256'};
  const key = await crypto.subtle.importKey('raw', secret, shape, false, ['sign']);
  return crypto.subtle.sign('HMAC', key, utf8.encode(message));
}

export function escape(content) {
  return encodeURIComponent(content).replace(
      /[!'()*]/g, (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`);
}

function writeQuery(query) {
  return Object.keys(query).sort().map((name) => `${name}=${escape(query[name])}`).join('&');
}

function scopeNow(service) {
  const date = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return {date, scope: `${date.slice(0, 8)}/us-east-1/${service}/aws4_request`};
}

async function sign(keys, {date, scope}, lines) {
  let key = utf8.encode(`AWS4${keys.secretKey}`);
  for (const step of scope.split('/')) {
    key = await hmac(key, step);
  }
  return hex(await hmac(key, [ALGORITHM, date, scope, await sha256(lines.join('\n'))].join('\n')));
}

// The path is escaped. A body that is no string is not signed.
export async function signRequest(keys, service, {method, path, query = {}, body = ''}) {
  const moment = scopeNow(service);
  const bodyHash = typeof body === 'string' ? await sha256(body) : UNSIGNED;
  const search = writeQuery(query);
  const names = 'host;x-amz-date';
  const signed = [`host:${location.host}`, `x-amz-date:${moment.date}`, '', names];
  const signature = await sign(keys, moment, [method, path, search, ...signed, bodyHash]);
  const credential = `Credential=${keys.accessKey}/${moment.scope}`;
  return {
    target: search ? `${path}?${search}` : path,
    headers: {
      'authorization': `${ALGORITHM} ${credential}, SignedHeaders=${names}, Signature=${signature}`,
      'x-amz-content-sha256': bodyHash,
      'x-amz-date': moment.date,
    },
  };
}

// The path with a query that lets anybody GET it from that host.
export async function presign(keys, service, host, path, seconds) {
  const moment = scopeNow(service);
  const search = writeQuery({
    'X-Amz-Algorithm': ALGORITHM,
    'X-Amz-Credential': `${keys.accessKey}/${moment.scope}`,
    'X-Amz-Date': moment.date,
    'X-Amz-Expires': seconds,
    'X-Amz-SignedHeaders': 'host',
  });
  const lines = ['GET', path, search, `host:${host}`, '', 'host', UNSIGNED];
  return `${path}?${search}&X-Amz-Signature=${await sign(keys, moment, lines)}`;
}
