// The uploads and what each one needs, at the foot of every page.

import { useState } from 'preact/hooks';
import { askToConfirm } from '../../ui/dialog';
import { countOf, formatCount, formatSize } from '../../ui/format';
import { Name } from '../../ui/layout';
import { useStore } from '../../ui/store';
import './objects.css';
import {
  cancel,
  clearEnded,
  farewell,
  isOpen,
  replace,
  retry,
  type State,
  type Upload,
  uploads,
} from './uploads/schedule';

const ROWS_MAX = 100;

/** A long queue shows its uploads in this order, so that those in trouble are never left out. */
const STATES: Record<State, { words: string; tone?: string }> = {
  asking: { words: 'It exists already.', tone: 'warn' },
  interrupted: { words: 'Interrupted.', tone: 'bad' },
  failed: { words: 'Failed.', tone: 'bad' },
  sending: { words: 'Sending' },
  waiting: { words: 'Waiting', tone: 'faint' },
  cancelled: { words: 'Cancelled.', tone: 'faint' },
  done: { words: 'Stored', tone: 'good' },
};

/** Rows change under the pointer, so the second half of a double click is ignored. */
function Button(props: { words: string; about?: string; run: () => unknown }) {
  return (
    <button
      type="button"
      aria-label={props.about && `${props.words} ${props.about}`}
      onClick={(event) => event.detail < 2 && props.run()}
    >
      {props.words}
    </button>
  );
}

function Row({ upload }: { upload: Upload }) {
  const { state, reason, transfer } = upload;
  const { key, file, sentBytes } = transfer;
  const isUnderway = state === 'sending' || state === 'interrupted';
  const mayRetry = state === 'interrupted' || state === 'failed';
  return (
    <li>
      <Name>
        {transfer.bucket}/{key}
      </Name>
      <div class="row">
        <span class={STATES[state].tone}>
          {STATES[state].words} {reason}
        </span>
        <span class="faint">
          {isUnderway && `${formatSize(sentBytes)} of `}
          {formatSize(file.size)}
        </span>
        {state === 'asking' && <Button words="Replace" about={key} run={() => replace([upload])} />}
        {mayRetry && <Button words="Retry" about={key} run={() => retry([upload])} />}
        {isOpen(upload) && (
          <Button
            words={state === 'asking' ? 'Skip' : 'Cancel'}
            about={key}
            run={() => cancel([upload])}
          />
        )}
      </div>
      {isUnderway && <progress aria-label={key} max={file.size || 1} value={sentBytes} />}
    </li>
  );
}

function askToReplaceAll(asking: Upload[]) {
  const message = 'Unless its bucket keeps versions, what each holds now is gone for good.';
  const title = `Replace ${countOf(asking.length, 'object')}?`;
  return askToConfirm(title, message, 'Replace', () => replace(asking));
}

function Panel({ all }: { all: Upload[] }) {
  const [isFolded, setFolded] = useState(false);
  const within = (...states: State[]) => all.filter(({ state }) => states.includes(state));
  const asking = within('asking');
  const stuck = within('interrupted', 'failed');
  const ordered =
    all.length > ROWS_MAX
      ? (Object.keys(STATES) as State[]).flatMap((state) => within(state))
      : all;
  return (
    <section class="uploads card" aria-label="Uploads">
      <div class="row">
        <p class="summary" role="status">
          {formatCount(within('done').length)} of {countOf(all.length, 'upload')} stored
          {stuck.length > 0 && <span class="bad">, {formatCount(stuck.length)} failed</span>}
          {asking.length > 0 && <span class="warn">, {formatCount(asking.length)} to decide</span>}
        </p>
        {asking.length > 1 && <Button words="Replace all" run={() => askToReplaceAll(asking)} />}
        {asking.length > 1 && <Button words="Skip all" run={() => cancel(asking)} />}
        {stuck.length > 1 && <Button words="Retry all" run={() => retry(stuck)} />}
        {all.filter(isOpen).length > 1 && <Button words="Cancel all" run={() => cancel(all)} />}
        {!all.every(isOpen) && <Button words="Clear ended" run={clearEnded} />}
        <Button
          words={isFolded ? 'Show' : 'Hide'}
          about="uploads"
          run={() => setFolded(!isFolded)}
        />
      </div>
      {!isFolded && (
        <ul>
          {ordered.slice(0, ROWS_MAX).map((upload) => (
            <Row key={upload.id} upload={upload} />
          ))}
          {all.length > ROWS_MAX && <li>and {formatCount(all.length - ROWS_MAX)} more</li>}
        </ul>
      )}
    </section>
  );
}

export function UploadQueue() {
  const all = useStore(uploads);
  const lastWords = useStore(farewell);
  if (lastWords) {
    return (
      <p class="uploads problem" role="alert">
        <Name>{lastWords}</Name>
        <Button words="Dismiss" run={() => farewell.set('')} />
      </p>
    );
  }
  return all.length > 0 ? <Panel all={all} /> : null;
}
