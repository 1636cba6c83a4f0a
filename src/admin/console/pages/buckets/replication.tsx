// A bucket's replication rules, and for root all that goes with them.

import type { XmlMembers } from '../../api/xml';
import { Action } from '../../ui/action';
import { type Answers, ask, askToConfirm } from '../../ui/dialog';
import { Check, Choice, Field, tidy } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { AllowancesCard } from './allowances';
import { type Bucket, isRoot } from './catalog';
import { at, listAt, textAt, withValue } from './document';
import { loadRemoteChoices, RemotesCard } from './remotes';
import { StatusCard } from './replication-status';
import { CommonFields, nameOf, RuleTable } from './rule-parts';
import { blankRule, type Rule, replaceRule, withCommonEdits } from './rules';
import { Permitted, useSetting } from './setting';
import { askToEnableVersioning } from './versioning';

const ROLE_PREFIX = 'arn:aws:iam:::role/';
const BUCKET_PREFIX = 'arn:aws:s3:::';
const MARKERS = 'DeleteMarkerReplication/Status';

function remoteOf(tree: XmlMembers): string {
  return textAt(tree, 'Role').replace(ROLE_PREFIX, '');
}

function destinationOf(rule: Rule): string {
  return textAt(rule, 'Destination/Bucket').replace(BUCKET_PREFIX, '');
}

/** A rule of the older form has no such switch, and always sends them. */
function sendsMarkers(rule: Rule): boolean {
  return textAt(rule, MARKERS) !== 'Disabled';
}

function describe(rule: Rule, remote: string): string[] {
  return [
    `Copies to ${destinationOf(rule)} at ${remote}.`,
    sendsMarkers(rule) ? 'Deletes follow, as markers.' : 'Deletes do not follow.',
  ];
}

/** It gets the lowest priority that is above the others', since no two may share one. */
function newRule(others: Rule[]): Rule {
  const rule = blankRule(others);
  const highest = Math.max(0, ...others.map((each) => Number(textAt(each, 'Priority'))));
  return at(rule, 'Filter') === undefined
    ? rule
    : withValue({ ...rule, Priority: highest + 1 }, MARKERS, 'Disabled');
}

function editedRule(rule: Rule, answers: Answers): Rule {
  const destination = BUCKET_PREFIX + tidy(answers.destination);
  const edited = withValue(withCommonEdits(rule, answers), 'Destination/Bucket', destination);
  const markers = answers.markers ? 'Enabled' : 'Disabled';
  return textAt(rule, MARKERS) ? withValue(edited, MARKERS, markers) : edited;
}

/** All rules of a bucket have the same remote, so only the first can choose it. */
async function remoteField(remote: string) {
  if (remote) {
    return <Field label="Remote" name="remote" readOnly defaultValue={remote} />;
  }
  if (isRoot()) {
    return <Choice label="Remote" name="remote" choices={await loadRemoteChoices()} />;
  }
  const hint = 'The operator names it, and must allow the destination.';
  return <Field label="Remote" name="remote" required hint={hint} />;
}

async function askToEdit(bucket: string, tree: XmlMembers, old?: Rule) {
  const rule = old ?? newRule(listAt(tree, 'Rule'));
  return ask({
    title: old ? `Edit ${nameOf(old)}` : 'New replication rule',
    content: (
      <>
        <CommonFields rule={rule} />
        {await remoteField(remoteOf(tree))}
        <Field
          label="Bucket at the remote"
          name="destination"
          required
          defaultValue={destinationOf(rule)}
          hint="It must exist. Without versioning there, a copy replaces the object of the same key."
        />
        {textAt(rule, MARKERS) && (
          <Check label="Send delete markers too" name="markers" isOn={sendsMarkers(rule)} />
        )}
      </>
    ),
    verb: 'Save',
    act: (answers) =>
      replaceRule(bucket, 'replication', {
        old,
        next: editedRule(rule, answers),
        role: ROLE_PREFIX + tidy(answers.remote),
      }),
  });
}

function askToRemove(bucket: string, tree: XmlMembers, old: Rule) {
  const message = `It will send nothing more, not even what waits. The copies in ${destinationOf(old)} stay.`;
  return askToConfirm(`Remove ${nameOf(old)}`, message, 'Remove the rule', () =>
    replaceRule(bucket, 'replication', { old, role: textAt(tree, 'Role') }),
  );
}

function RulesCard({ bucket, tree }: { bucket: string; tree: XmlMembers }) {
  const versioning = useSetting(bucket, 'versioning').value;
  const lacksVersions = versioning && versioning.Status !== 'Enabled';
  const run = () => (lacksVersions ? askToEnableVersioning(bucket) : askToEdit(bucket, tree));
  const action = (
    <Action tone="primary" run={run}>
      {lacksVersions ? 'Turn versioning on' : 'New rule'}
    </Action>
  );
  return (
    <Card title="Replication rules" actions={action}>
      <RuleTable
        rules={listAt(tree, 'Rule')}
        describe={(rule) => describe(rule, remoteOf(tree))}
        edit={(rule) => askToEdit(bucket, tree, rule)}
        remove={(rule) => askToRemove(bucket, tree, rule)}
        empty={`The bucket is not replicated.${lacksVersions ? ' That needs versioning.' : ''}`}
      />
    </Card>
  );
}

export function ReplicationTab({ bucket: { name, details } }: { bucket: Bucket }) {
  return (
    <Permitted from={useSetting(name, 'replication')} what="replication rules">
      {(tree) => (
        <>
          {details && tree.Rule && <StatusCard bucket={name} />}
          <RulesCard bucket={name} tree={tree} />
          {details && <AllowancesCard bucket={name} />}
          {details ? (
            <RemotesCard />
          ) : (
            <p class="faint">Only the operator sees remotes, lag and failures.</p>
          )}
        </>
      )}
    </Permitted>
  );
}
