// The fields and the table that both kinds of rule have.

import { Action } from '../../ui/action';
import { Check, Field } from '../../ui/fields';
import { Badge, type Column, Name, Table } from '../../ui/layout';
import { textAt } from './document';
import { describeScope, isEnabled, otherConditionsOf, prefixOf, type Rule } from './rules';

export function nameOf(rule: Rule): string {
  return textAt(rule, 'ID') || 'Unnamed';
}

export function CommonFields({ rule }: { rule: Rule }) {
  const others = otherConditionsOf(rule).join(', ');
  const kept = others && ` It applies only to what is ${others}, and that stays so.`;
  return (
    <>
      <Field label="Name" name="id" defaultValue={textAt(rule, 'ID')} />
      <Field
        label="For keys that start with"
        name="prefix"
        defaultValue={prefixOf(rule)}
        hint={`Leave it empty for the whole bucket.${kept}`}
      />
      <Check label="The rule is on" name="enabled" isOn={isEnabled(rule)} />
    </>
  );
}

export function RuleTable(props: {
  rules: Rule[];
  describe: (rule: Rule) => string[];
  edit: (rule: Rule) => unknown;
  remove: (rule: Rule) => unknown;
  empty: string;
}) {
  const columns: Column<Rule>[] = [
    { heading: 'Rule', cell: (rule) => <Name>{nameOf(rule)}</Name> },
    {
      heading: 'State',
      cell: (rule) =>
        isEnabled(rule) ? <Badge tone="good">On</Badge> : <Badge tone="faint">Off</Badge>,
    },
    { heading: 'For', cell: (rule) => <Name>{describeScope(rule)}</Name> },
    { heading: 'Effect', cell: (rule) => props.describe(rule).join(' ') },
    {
      heading: '',
      kind: 'actions',
      cell: (rule) => (
        <>
          <Action label={`Edit ${nameOf(rule)}`} run={() => props.edit(rule)}>
            Edit
          </Action>
          <Action label={`Remove ${nameOf(rule)}`} tone="danger" run={() => props.remove(rule)}>
            Remove
          </Action>
        </>
      ),
    },
  ];
  const keyOf = (rule: Rule) => textAt(rule, 'ID') || JSON.stringify(rule);
  return <Table columns={columns} items={props.rules} keyOf={keyOf} empty={props.empty} />;
}
