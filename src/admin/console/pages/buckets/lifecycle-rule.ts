// What a lifecycle rule does, in words, and what its form changes in it.

import type { Answers } from '../../ui/dialog';
import { countOf } from '../../ui/format';
import { textAt, withEdits, withValue } from './document';
import { type Rule, withCommonEdits } from './rules';

export const PATHS = {
  days: 'Expiration/Days',
  old_days: 'NoncurrentVersionExpiration/NoncurrentDays',
  kept: 'NoncurrentVersionExpiration/NewerNoncurrentVersions',
  upload_days: 'AbortIncompleteMultipartUpload/DaysAfterInitiation',
};
export const DATE = 'Expiration/Date';
const MARKERS = 'Expiration/ExpiredObjectDeleteMarker';

export function clearsMarkers(rule: Rule): boolean {
  return textAt(rule, MARKERS) === 'true';
}

export function deletesObjects(rule: Rule): boolean {
  return [PATHS.days, DATE, PATHS.old_days].some((path) => textAt(rule, path));
}

export function describeEffects(rule: Rule): string[] {
  const days = (path: string) => textAt(rule, path) && countOf(Number(textAt(rule, path)), 'day');
  const date = textAt(rule, DATE).slice(0, 10);
  const kept = textAt(rule, PATHS.kept);
  const exception = kept && `, except each key's newest ${kept}`;
  return [
    days(PATHS.days) && `Deletes objects ${days(PATHS.days)} after they were written.`,
    date && `Deletes objects from ${date} on, new ones too.`,
    days(PATHS.old_days) &&
      `Deletes old versions for good ${days(PATHS.old_days)} after they were replaced${exception}.`,
    clearsMarkers(rule) ? 'Clears delete markers that have no version left.' : '',
    days(PATHS.upload_days) && `Aborts uploads that are open after ${days(PATHS.upload_days)}.`,
  ].filter(Boolean);
}

export function editedRule(rule: Rule, answers: Answers): Rule {
  const edited = withEdits(withCommonEdits(rule, answers), PATHS, answers);
  if (answers.markers) {
    return withValue(edited, MARKERS, 'true');
  }
  // Even when it is false, the element cannot stand beside Days.
  return clearsMarkers(rule) || answers.days ? withValue(edited, MARKERS) : edited;
}
