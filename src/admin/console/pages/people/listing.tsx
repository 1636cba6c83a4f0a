// A table that stays usable with thousands of rows, since it is searched and shown by the page.

import { useState } from 'preact/hooks';
import { Field, tidy } from '../../ui/fields';
import { formatCount } from '../../ui/format';
import { type Column, Table } from '../../ui/layout';
import { go, place } from '../../ui/place';
import { useStore } from '../../ui/store';

const PAGE_ROWS = 50;

interface Props<T> {
  /** In the plural. It also names the listing's part of the address. */
  noun: string;
  columns: Column<T>[];
  items: T[];
  keyOf: (item: T) => string;
  /** What a search looks in, beside the key. */
  textOf?: (item: T) => (string | null)[];
  empty: string;
}

export function Listing<T>({ noun, columns, items, keyOf, textOf, empty }: Props<T>) {
  const here = useStore(place);
  const [findName, skipName] = [`find-${noun}`, `skip-${noun}`];
  const [typed, setTyped] = useState(here[findName] ?? '');
  const wanted = tidy(typed).toLowerCase();
  const found = items.filter((item) =>
    [keyOf(item), ...(textOf?.(item) ?? [])].some((text) => text?.toLowerCase().includes(wanted)),
  );
  // When the last page has been emptied, the one before it is shown.
  const lastStart = Math.floor(Math.max(found.length - 1, 0) / PAGE_ROWS) * PAGE_ROWS;
  const start = Math.max(0, Math.min(Number(here[skipName]) || 0, lastStart));
  const end = Math.min(start + PAGE_ROWS, found.length);
  const search = (text: string) => {
    setTyped(text);
    go({ ...here, [findName]: text, [skipName]: '' }, { replace: true });
  };
  const turn = (words: string, to: number) => {
    const exists = to >= 0 && to < found.length;
    const press = () => exists && go({ ...here, [skipName]: String(to) }, { replace: true });
    return (
      <button type="button" aria-disabled={!exists} onClick={press}>
        {words}
      </button>
    );
  };
  return (
    <>
      {(items.length > 10 || typed) && (
        <div class="row people-search">
          <Field
            label={`Find ${noun}`}
            type="search"
            name={findName}
            value={typed}
            onInput={(event) => search(event.currentTarget.value)}
          />
          {found.length > PAGE_ROWS && (
            <div class="row">
              <span class="faint" role="status">
                {formatCount(start + 1)} to {formatCount(end)} of {formatCount(found.length)}
              </span>
              {turn('Previous', start - PAGE_ROWS)}
              {turn('Next', start + PAGE_ROWS)}
            </div>
          )}
        </div>
      )}
      <Table
        columns={columns}
        items={found.slice(start, end)}
        keyOf={keyOf}
        empty={items.length ? `No ${noun} match.` : empty}
      />
    </>
  );
}
