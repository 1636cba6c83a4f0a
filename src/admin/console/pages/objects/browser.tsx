// A bucket's objects: one folder with its tools, or one object.
// Its fields of the place are prefix, search, after and deleted, and key, version and before.

import { useRef } from 'preact/hooks';
import { pathOf, s3 } from '../../api/s3';
import { hasCode } from '../../api/transport';
import { Action } from '../../ui/action';
import { ask } from '../../ui/dialog';
import { Field, tidy } from '../../ui/fields';
import { go, type Place } from '../../ui/place';
import { Crumbs, placeOfFolder } from './crumbs';
import { Details } from './details';
import { Entries } from './entries';
import { folderOf } from './object';
import './objects.css';
import { Picker, useDrop } from './uploads/choose';

async function makeFolder(bucket: string, parent: string, typed?: string): Promise<string> {
  const name = tidy(typed).replace(/\/$/, '');
  if (name.split('/').some((step) => ['', '.', '..'].includes(step))) {
    throw new Error('A folder needs a name, other than . or .., before each slash.');
  }
  const folder = `${parent}${name}/`;
  try {
    await s3({ method: 'PUT', path: pathOf(bucket, folder), headers: { 'if-none-match': '*' } });
  } catch (error) {
    throw hasCode(error, 'PreconditionFailed') ? new Error('This folder exists already.') : error;
  }
  return folder;
}

async function askForFolder(bucket: string, parent: string, place: Place): Promise<void> {
  const made = await ask({
    title: 'New folder',
    content: <Field label="Name" name="folder" required />,
    verb: 'Make the folder',
    act: ({ folder }) => makeFolder(bucket, parent, folder),
  });
  if (made) {
    go(placeOfFolder(place, made.value));
  }
}

function Search({ folder, place }: { folder: string; place: Place }) {
  const input = useRef<HTMLInputElement>(null);
  // What comes before a slash is a folder, so a user can reach one whose parent it may not list.
  const submit = (event: Event) => {
    event.preventDefault();
    const prefix = folder + (input.current?.value ?? '');
    const reached = folderOf(prefix);
    go({ ...placeOfFolder(place, reached), search: prefix.slice(reached.length) });
  };
  return (
    <form class="search" onSubmit={submit}>
      <input
        key={`${folder}/${place.search}`}
        ref={input}
        type="search"
        name="search"
        aria-label="Names that start with"
        placeholder="Names that start with…"
        autocapitalize="off"
        spellcheck={false}
        defaultValue={place.search}
      />
      <button type="submit">Search</button>
    </form>
  );
}

function Folder({ bucket, place }: { bucket: string; place: Place }) {
  // A prefix that was typed without its slash still names a folder.
  const folder = (place.prefix ?? '').replace(/[^/]$/, '$&/');
  const view = { bucket, prefix: folder + (place.search ?? ''), withDeleted: !!place.deleted };
  const isDragging = useDrop(bucket, folder);
  return (
    <div class={isDragging ? 'stack dropping' : 'stack'}>
      <div class="row">
        <Crumbs place={place} folder={folder} />
        <Action run={() => askForFolder(bucket, folder, place)}>New folder</Action>
        <Picker bucket={bucket} folder={folder} />
      </div>
      <div class="row">
        <Search folder={folder} place={place} />
        <label class="check">
          <input
            type="checkbox"
            name="deleted"
            checked={view.withDeleted}
            onChange={() =>
              go({ ...place, deleted: view.withDeleted ? '' : 'yes' }, { replace: true })
            }
          />
          Show deleted
        </label>
      </div>
      <Entries view={view} folder={folder} place={place} />
      <p class="faint">Drop files or folders on this page to upload them here.</p>
    </div>
  );
}

export function ObjectsTab({ bucket, place }: { bucket: string; place: Place }) {
  if (place.key) {
    return <Details target={{ bucket, key: place.key, versionId: place.version }} place={place} />;
  }
  return <Folder bucket={bucket} place={place} />;
}
