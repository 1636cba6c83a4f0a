// Shows and asks for the names of users, groups and policies.

import { useState } from 'preact/hooks';
import { ask } from '../../ui/dialog';
import { Field, tidy } from '../../ui/fields';
import { Name } from '../../ui/layout';
import { useLoad } from '../../ui/load';
import { Link } from '../../ui/place';
import { BUILT_IN_POLICIES, type Kind, loadNames, placeOf } from './model';

const SUGGESTIONS_MAX = 20;

export function LinkTo({ kind, name }: { kind: Kind; name: string }) {
  return (
    <Link to={placeOf(kind, name)}>
      <Name>{name}</Name>
    </Link>
  );
}

/** It suggests the names of one of the admin lists. A menu of 10,000 could not be used. */
export function NameField({ label, list }: { label: string; list: string }) {
  const [typed, setTyped] = useState('');
  const names = useLoad(() => loadNames(list), [list]).value ?? [];
  const suggested = [...new Set([...names, ...(list === 'policies' ? BUILT_IN_POLICIES : [])])]
    .filter((name) => name.toLowerCase().includes(typed.toLowerCase()))
    .slice(0, SUGGESTIONS_MAX);
  return (
    <>
      <Field
        label={label}
        name="name"
        required
        list="suggested-names"
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <datalist id="suggested-names">
        {suggested.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

const FIELDS = {
  user: <NameField label="User" list="users" />,
  group: <NameField label="Group" list="groups" />,
  policy: <NameField label="Policy" list="policies" />,
};

export function askForName(
  title: string,
  kind: Kind,
  verb: string,
  act: (name: string) => unknown,
) {
  return ask({ title, content: FIELDS[kind], verb, act: ({ name }) => act(tidy(name)) });
}
