// The dialog for a change to many keys: its progress, and afterwards the keys that failed.

import type { ComponentChildren } from 'preact';
import { messageOf } from '../../api/transport';
import { ask, show } from '../../ui/dialog';
import { countOf, formatCount } from '../../ui/format';
import { Facts } from '../../ui/layout';
import { showDone } from '../../ui/notice';
import { createStore, type Store, useStore } from '../../ui/store';
import { type Doomed, deleteAll, type Failure } from './batch';

const NAMES_SHOWN_MAX = 5;
const FAILURES_SHOWN_MAX = 1000;

interface Batch {
  bucket: string;
  doomed: Doomed[];
  title: string;
  content: ComponentChildren;
  verb: string;
  /** As in "3 objects were deleted". */
  participle: string;
  isDangerous?: boolean;
  /** It throws if what the dialog says no longer holds. */
  check?: () => Promise<void>;
}

function Progress({ done, total }: { done: Store<number>; total: number }) {
  const value = useStore(done);
  return value > 0 ? <progress aria-label="Progress" max={total} value={value} /> : null;
}

function Names({ keys }: { keys: string[] }) {
  const more = keys.length - NAMES_SHOWN_MAX;
  return (
    <ul class="names">
      {keys.slice(0, NAMES_SHOWN_MAX).map((key) => (
        <li key={key} class="name">
          {key}
        </li>
      ))}
      {more > 0 && <li>and {formatCount(more)} more</li>}
    </ul>
  );
}

function Failures({ failures }: { failures: Failure[] }) {
  const shown = failures.slice(0, FAILURES_SHOWN_MAX);
  return (
    <>
      {shown.length < failures.length && <p>These are the first {formatCount(shown.length)}.</p>}
      <Facts facts={shown.map(({ key, reason }) => [key, reason])} />
    </>
  );
}

export async function askAboutBatch(batch: Batch): Promise<void> {
  const keys = [...new Set(batch.doomed.map(({ key }) => key))];
  const done = createStore(0);
  const answer = await ask({
    title: batch.title,
    verb: batch.verb,
    isDangerous: batch.isDangerous,
    content: (
      <>
        <Names keys={keys} />
        {batch.content}
        <Progress done={done} total={batch.doomed.length} />
      </>
    ),
    act: async () => {
      await batch.check?.();
      return deleteAll(batch.bucket, batch.doomed, done.set).catch((error: unknown) => {
        throw new Error(`${messageOf(error)} Some may have been ${batch.participle} already.`);
      });
    },
  });
  if (!answer) {
    return;
  }
  const failures = [...new Map(answer.value.map((each) => [each.key, each])).values()];
  const all = countOf(keys.length, 'object');
  if (failures.length === 0) {
    showDone(`${all} ${keys.length === 1 ? 'was' : 'were'} ${batch.participle}.`);
    return;
  }
  const title = `${formatCount(failures.length)} of ${all} could not be ${batch.participle}`;
  await show(title, <Failures failures={failures} />);
}
