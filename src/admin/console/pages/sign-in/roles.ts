// Turns a provider's ID token into the session of a role.

import { S3_PREFIX } from '../../api/s3';
import type { Session } from '../../api/session';
import { type Query, writeQuery } from '../../api/signer';
import { send } from '../../api/transport';
import { childrenOf, documentOf, textOf } from '../../api/xml';

const SESSION_NAME_MAX = 64;

export interface Role {
  arn: string;
  name: string;
  seconds: string;
}

/** The node has verified the token, so this only reads it. */
function personOf(token: string): string {
  const base64 = (token.split('.')[1] ?? '').replace(/-/g, '+').replace(/_/g, '/');
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const claims = JSON.parse(new TextDecoder().decode(bytes));
  return String(claims.preferred_username || claims.email || claims.sub);
}

async function callWithToken(Action: string, token: string, more?: Query): Promise<Element> {
  const RoleSessionName = personOf(token)
    .replace(/[^\w+=,.@-]/g, '-')
    .slice(0, SESSION_NAME_MAX);
  const body = writeQuery({ Action, RoleSessionName, WebIdentityToken: token, ...more });
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const root = documentOf(await send('POST', `${S3_PREFIX}/`, headers, body));
  return root.firstElementChild ?? root;
}

export async function listRoles(token: string): Promise<Role[]> {
  const roles = childrenOf(await callWithToken('ListRolesForWebIdentity', token), 'Role');
  if (roles.length === 0) {
    throw new Error(`The provider knows you as ${personOf(token)}, but no role trusts you.`);
  }
  return roles.map((role) => ({
    arn: textOf(role, 'Arn'),
    name: textOf(role, 'Arn').replace(/^.*\//, ''),
    seconds: textOf(role, 'MaxSessionDuration'),
  }));
}

export async function assumeRole(token: string, role: Role): Promise<Session> {
  const given = await callWithToken('AssumeRoleWithWebIdentity', token, {
    RoleArn: role.arn,
    DurationSeconds: role.seconds,
  });
  const field = (name: string) => textOf(given, `Credentials/${name}`);
  return {
    keys: {
      accessKey: field('AccessKeyId'),
      secretKey: field('SecretAccessKey'),
      sessionToken: field('SessionToken'),
    },
    name: `${personOf(token)} as ${role.name}`,
    isRoot: false,
    expires: Date.parse(field('Expiration')),
  };
}
