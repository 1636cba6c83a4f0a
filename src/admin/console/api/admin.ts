// The node's admin commands, which need the root keys.

import { withKeys } from './session';
import { type Keys, type Query, type Request, signRequest } from './signer';
import { foreignRefusal, Refusal, type Reply, send, textOfReply } from './transport';

export function jsonOf<T>(reply: Reply): T {
  if (!reply.header('content-type')?.startsWith('application/json')) {
    throw foreignRefusal(reply);
  }
  const answer = JSON.parse(textOfReply(reply));
  if (reply.status !== 200) {
    throw new Refusal(answer.code, answer.message, reply.status);
  }
  return answer;
}

export async function adminWith<T>(keys: Keys, request: Request): Promise<T> {
  const { target, headers } = await signRequest(keys, 'talus', request);
  return jsonOf(await send(request.method, target, headers, request.body));
}

/** In these three, the path follows /admin/ and is escaped. */
export function adminGet<T>(path: string, query?: Query): Promise<T> {
  return withKeys((keys) => adminWith(keys, { method: 'GET', path: `/admin/${path}`, query }));
}

export function adminPost<T>(path: string, fields?: object): Promise<T> {
  const body = fields && JSON.stringify(fields);
  return withKeys((keys) => adminWith(keys, { method: 'POST', path: `/admin/${path}`, body }));
}

export function adminDelete<T>(path: string, query?: Query): Promise<T> {
  return withKeys((keys) => adminWith(keys, { method: 'DELETE', path: `/admin/${path}`, query }));
}

/** What the node tells anybody, before signing in. */
export interface Settings {
  s3_url: string;
  /** It is null without --website-listen. */
  website_url: string | null;
  oidc_provider: string | null;
}

export async function loadSettings(): Promise<Settings> {
  return jsonOf(await send('GET', '/console/settings', {}));
}

/** A listener on every address, or on loopback, is reached as this page is. */
export async function guessS3Address(): Promise<URL> {
  const url = new URL((await loadSettings()).s3_url);
  if (['0.0.0.0', '[::]', '127.0.0.1', '[::1]'].includes(url.hostname)) {
    url.hostname = location.hostname;
  }
  return url;
}
