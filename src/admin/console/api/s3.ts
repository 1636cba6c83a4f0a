// S3, IAM and STS, as the admin listener serves them to the console.

import { withKeys } from './session';
import { escapeUri, type Keys, type Query, type Request, signRequest, writeQuery } from './signer';
import { Refusal, type Reply, type SendOptions, send } from './transport';
import { documentOf, refusalOf } from './xml';

export const S3_PREFIX = '/console/s3';

/** A browser would resolve . and .. in a path, so such a key gets its slashes escaped too. */
export function pathOf(bucket: string, key?: string): string {
  const names = [bucket, ...(key?.split('/') ?? [])];
  const hasDots = names.some((name) => /^\.\.?$/.test(name));
  return `/${names.map(escapeUri).join(hasDots ? '%2F' : '/')}`;
}

async function sendSigned(
  keys: Keys,
  service: string,
  request: Request,
  options?: SendOptions,
): Promise<Reply> {
  const { target, headers } = await signRequest(keys, service, request);
  const reply = await send(request.method, S3_PREFIX + target, headers, request.body, options);
  if (reply.status >= 300) {
    throw refusalOf(reply);
  }
  return reply;
}

export async function s3With(keys: Keys, request: Request, options?: SendOptions): Promise<Reply> {
  const reply = await sendSigned(keys, 'console', request, options);
  // Firefox reports an empty 200 for a connection that is closed without an answer.
  if (!reply.header('x-amz-request-id')) {
    throw new Refusal('NoAnswer', 'The node does not answer.');
  }
  return reply;
}

export function s3(request: Request, options?: SendOptions): Promise<Reply> {
  return withKeys((keys) => s3With(keys, request, options));
}

export async function s3Document(request: Request, options?: SendOptions): Promise<Element> {
  return documentOf(await s3(request, options));
}

/** Returns the Result element of a call, such as 'sts:GetCallerIdentity'. */
export async function callWith(keys: Keys, action: string, parameters?: Query): Promise<Element> {
  const [service = '', Action] = action.split(':');
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const body = writeQuery({ Action, ...parameters });
  const root = documentOf(
    await sendSigned(keys, service, { method: 'POST', path: '/', headers, body }),
  );
  return root.firstElementChild ?? root;
}

export function call(action: string, parameters?: Query): Promise<Element> {
  return withKeys((keys) => callWith(keys, action, parameters));
}
