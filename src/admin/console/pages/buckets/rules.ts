// What lifecycle rules and replication rules share: their filters, and changing one among many.

import type { XmlMembers } from '../../api/xml';
import type { Answers } from '../../ui/dialog';
import { formatSize } from '../../ui/format';
import { at, isEdited, isSame, listAt, textAt, withEdits, withValue } from './document';
import { changedMeanwhile, deleteSetting, putSetting, readSetting } from './setting';

export type Rule = XmlMembers;

/** The older form has no Filter, and its prefix is in the rule itself. */
function conditionsOf(rule: Rule): XmlMembers {
  return listAt(rule, 'Filter/And')[0] ?? listAt(rule, 'Filter')[0] ?? rule;
}

export function prefixOf(rule: Rule): string {
  return textAt(conditionsOf(rule), 'Prefix');
}

export function isEnabled(rule: Rule): boolean {
  return textAt(rule, 'Status') === 'Enabled';
}

/** The conditions that no form edits. */
export function otherConditionsOf(rule: Rule): string[] {
  const conditions = conditionsOf(rule);
  const sizes = Object.entries({ ObjectSizeGreaterThan: 'larger', ObjectSizeLessThan: 'smaller' })
    .filter(([name]) => textAt(conditions, name))
    .map(([name, words]) => `${words} than ${formatSize(Number(textAt(conditions, name)))}`);
  const tags = listAt(conditions, 'Tag').map(
    (tag) => `tagged ${textAt(tag, 'Key')}=${textAt(tag, 'Value')}`,
  );
  return [...tags, ...sizes];
}

export function describeScope(rule: Rule): string {
  const prefix = prefixOf(rule);
  const keys = prefix ? `Keys that start with “${prefix}”` : 'Every key in the bucket';
  return [keys, ...otherConditionsOf(rule)].join(', ');
}

function withPrefix(rule: Rule, prefix: string): Rule {
  if (at(rule, 'Filter') === undefined) {
    return withValue(rule, 'Prefix', prefix);
  }
  // Several conditions need an And around them.
  const conditions = { ...conditionsOf(rule), Prefix: prefix };
  const isLone = at(rule, 'Filter/And') === undefined && Object.keys(conditions).length === 1;
  return withValue(rule, 'Filter', isLone ? conditions : { And: conditions });
}

/** Applies the fields id, prefix and enabled. Blanks count in a prefix, so it is not trimmed. */
export function withCommonEdits(rule: Rule, answers: Answers): Rule {
  const named = withEdits(rule, { id: 'ID' }, answers);
  const edited = withValue(named, 'Status', answers.enabled ? 'Enabled' : 'Disabled');
  return isEdited(answers.prefix, prefixOf(rule)) ? withPrefix(edited, answers.prefix) : edited;
}

/** Either every rule has a Filter or none has, so a new one follows the others. */
export function blankRule(others: Rule[]): Rule {
  const isOlderForm = others.some((rule) => at(rule, 'Filter') === undefined);
  return { Status: 'Enabled', [isOlderForm ? 'Prefix' : 'Filter']: '' };
}

/**
 * Puts `next` in the place of `old`, where either may be missing. S3 only replaces all rules at
 * once, so they are read again first, which keeps what others have done since the page was drawn.
 * `role` is the one that a replication rule was written for.
 */
export async function replaceRule(
  bucket: string,
  setting: 'lifecycle' | 'replication',
  { old, next, role }: { old?: Rule; next?: Rule; role?: string },
): Promise<void> {
  const present = await readSetting(bucket, setting);
  const rules = listAt(present, 'Rule');
  const position = old ? rules.findIndex((rule) => isSame(rule, old)) : rules.length;
  if (position < 0) {
    throw changedMeanwhile('this rule');
  }
  if (rules.length && present.Role !== role) {
    throw changedMeanwhile('the remote');
  }
  const kept = rules.toSpliced(position, 1, ...(next ? [next] : []));
  if (kept.length) {
    await putSetting(bucket, setting, { Role: role, ...present, Rule: kept });
  } else {
    await deleteSetting(bucket, setting);
  }
}
