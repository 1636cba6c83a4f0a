// A bucket's lifecycle rules.

import { Action } from '../../ui/action';
import { type Answers, ask, askToConfirm } from '../../ui/dialog';
import { Check, Field } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { type Bucket, unless } from './catalog';
import { listAt, textAt } from './document';
import {
  clearsMarkers,
  DATE,
  deletesObjects,
  describeEffects,
  editedRule,
  PATHS,
} from './lifecycle-rule';
import { CommonFields, nameOf, RuleTable } from './rule-parts';
import { blankRule, describeScope, isEnabled, type Rule, replaceRule } from './rules';
import { Permitted, readSetting, useSetting } from './setting';

function RuleFields({ rule }: { rule: Rule }) {
  const count = (name: keyof typeof PATHS, label: string) => (
    <Field
      label={label}
      name={name}
      inputMode="numeric"
      pattern="[1-9][0-9]*"
      title="A whole number above 0"
      defaultValue={textAt(rule, PATHS[name])}
    />
  );
  return (
    <>
      <CommonFields rule={rule} />
      {textAt(rule, DATE) ? (
        <p>It deletes objects from {textAt(rule, DATE).slice(0, 10)} on, and that stays so.</p>
      ) : (
        count('days', 'Delete objects after this many days')
      )}
      {count('old_days', 'Delete old versions after this many days')}
      {count('kept', 'But keep this many old versions of each key')}
      {count('upload_days', 'Abort unfinished uploads after this many days')}
      <Check
        label="Clear delete markers that have no version left"
        name="markers"
        isOn={clearsMarkers(rule)}
      />
    </>
  );
}

async function confirmDeleting(bucket: string, rule: Rule): Promise<boolean> {
  if (describeEffects(rule).length === 0) {
    throw new Error('The rule does nothing yet. Fill in a number of days.');
  }
  if (!isEnabled(rule) || !deletesObjects(rule)) {
    return true;
  }
  const versioning = await unless(readSetting(bucket, 'versioning'), 'AccessDenied');
  const isRecoverable = versioning?.Status === 'Enabled' && !textAt(rule, PATHS.old_days);
  const message = [
    `${describeScope(rule)}:`,
    ...describeEffects(rule),
    '',
    `This applies to what ${bucket} already holds, and may begin at once.`,
    isRecoverable
      ? 'Versioning keeps a deleted object as an old version, until a rule deletes those too.'
      : 'What it deletes cannot be brought back.',
  ].join('\n');
  return !!(await askToConfirm('This rule deletes data', message, 'Save and delete', () => {}));
}

function askToEdit(bucket: string, rule: Rule, old?: Rule) {
  const next = (answers: Answers) => editedRule(rule, answers);
  return ask({
    title: old ? `Edit ${nameOf(old)}` : 'New lifecycle rule',
    content: <RuleFields rule={rule} />,
    verb: 'Save',
    confirm: (answers) => confirmDeleting(bucket, next(answers)),
    act: (answers) => replaceRule(bucket, 'lifecycle', { old, next: next(answers) }),
  });
}

function askToRemove(bucket: string, old: Rule) {
  const message = 'It will delete nothing more. What it has deleted does not come back.';
  return askToConfirm(`Remove ${nameOf(old)}`, message, 'Remove the rule', () =>
    replaceRule(bucket, 'lifecycle', { old }),
  );
}

export function LifecycleTab({ bucket: { name } }: { bucket: Bucket }) {
  return (
    <Permitted from={useSetting(name, 'lifecycle')} what="lifecycle rules">
      {(tree) => (
        <Card
          title="Lifecycle rules"
          actions={
            <Action tone="primary" run={() => askToEdit(name, blankRule(listAt(tree, 'Rule')))}>
              New rule
            </Action>
          }
        >
          <RuleTable
            rules={listAt(tree, 'Rule')}
            describe={describeEffects}
            edit={(rule) => askToEdit(name, rule, rule)}
            remove={(rule) => askToRemove(name, rule)}
            empty="There are no rules, so nothing is deleted by itself."
          />
        </Card>
      )}
    </Permitted>
  );
}
