// A bucket's policy: reading it, replacing it, and finding what it opens to everybody.

import { s3 } from '../../api/s3';
import { textOfReply } from '../../api/transport';
import { unless } from './catalog';
import { isSame } from './document';
import { changedMeanwhile, deleteSetting, requestFor } from './setting';

const POLICY_BYTES_MAX = 20_480;

export interface Statement {
  Effect?: unknown;
  Principal?: unknown;
  Action?: unknown;
  NotAction?: unknown;
  Resource?: unknown;
  NotResource?: unknown;
  Condition?: unknown;
}

/** A bucket without a policy gives an empty text. */
export async function readPolicy(bucket: string): Promise<string> {
  const reply = await unless(s3(requestFor('GET', bucket, 'policy')), 'NoSuchBucketPolicy');
  return reply ? textOfReply(reply) : '';
}

/** An empty text deletes the policy. */
export async function replacePolicy(bucket: string, old: string, next: string): Promise<void> {
  if ((await readPolicy(bucket)) !== old) {
    throw changedMeanwhile('the policy');
  }
  if (next) {
    await s3({ ...requestFor('PUT', bucket, 'policy'), body: next });
  } else {
    await deleteSetting(bucket, 'policy');
  }
}

/** Indents a policy of one line, unless that would change more than its blanks. */
export function laidOut(text: string): string {
  if (!text || text.trim().includes('\n')) {
    return text;
  }
  const indented = JSON.stringify(JSON.parse(text), null, 2);
  const isFaithful = indented.replace(/\s/g, '') === text.replace(/\s/g, '');
  return isFaithful && new Blob([indented]).size <= POLICY_BYTES_MAX ? indented : text;
}

/**
 * A text that is no JSON has none. The node then refuses it, and says where the fault is. It does
 * take a byte order mark, which JSON.parse does not.
 */
function statementsOf(text: string): Statement[] {
  try {
    return [JSON.parse(text.replace(/^\uFEFF/, '')).Statement].flat().filter(Boolean);
  } catch {
    return [];
  }
}

/** A condition may narrow such a statement, but only the node can judge by how much. */
function allowsEverybody({ Effect, Principal }: Statement): boolean {
  const named = typeof Principal === 'object' ? Object.values(Principal ?? {}) : [Principal];
  return Effect === 'Allow' && named.flat().includes('*');
}

function describe(statement: Statement): string {
  const list = (named: unknown, excepted: unknown) =>
    named ? [named].flat().join(', ') : `all but ${[excepted].flat().join(', ')}`;
  const actions = list(statement.Action, statement.NotAction);
  const resources = list(statement.Resource, statement.NotResource).replaceAll('arn:aws:s3:::', '');
  const hasCondition = Object.keys(statement.Condition ?? {}).length > 0;
  return `${actions} on ${resources}${hasCondition ? ', if its condition holds' : ''}`;
}

/** What the policy allows to everybody, a line for each statement. */
export function openingsOf(text: string): string[] {
  return statementsOf(text).filter(allowsEverybody).map(describe);
}

/** Whether everybody may be allowed more: by a new Allow, or because a Deny has changed or gone. */
export function opensMore(old: string, next: string): boolean {
  const lacking = (from: string, others: string) =>
    statementsOf(from).filter((each) => !statementsOf(others).some((other) => isSame(each, other)));
  const liftsDeny = lacking(old, next).some(({ Effect }) => Effect === 'Deny');
  return lacking(next, old).some(allowsEverybody) || (liftsDeny && openingsOf(next).length > 0);
}

export function withPublicReading(text: string, bucket: string, prefix: string): string {
  const policy = text ? JSON.parse(text) : { Version: '2012-10-17' };
  if (/[*?$]/.test(prefix)) {
    throw new Error('A policy gives *, ? and $ a meaning. Write this one under Policy.');
  }
  const statement: Statement = {
    Effect: 'Allow',
    Principal: '*',
    Action: 's3:GetObject',
    Resource: `arn:aws:s3:::${bucket}/${prefix}*`,
  };
  const others = statementsOf(text).filter((each) => !isSame(each, statement));
  return JSON.stringify({ ...policy, Statement: [...others, statement] }, null, 2);
}
