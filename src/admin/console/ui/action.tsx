// A button that runs an action once, says if it fails, and then shows the page as it is now.

import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../api/transport';
import { reloadAll } from './load';
import { showProblem } from './notice';

/** A press that follows another this soon is the second half of a double click. */
const REPEAT_MS = 500;

interface Props {
  run: () => unknown;
  tone?: 'primary' | 'danger';
  disabled?: boolean;
  /** For a screen reader, where the visible words need their row: "Delete notes.txt". */
  label?: string;
  children: ComponentChildren;
}

export function Action({ run, tone, disabled, label, children }: Props) {
  const [isBusy, setBusy] = useState(false);
  const pressed = useRef({ atMs: -REPEAT_MS, isRunning: false });
  const press = async (event: MouseEvent) => {
    if (pressed.current.isRunning || event.timeStamp - pressed.current.atMs < REPEAT_MS) {
      return;
    }
    pressed.current = { atMs: event.timeStamp, isRunning: true };
    setBusy(true);
    try {
      await run();
    } catch (error) {
      showProblem(messageOf(error));
    }
    await reloadAll();
    pressed.current.isRunning = false;
    setBusy(false);
  };
  // A button that is disabled loses the focus, so a busy one only looks so.
  return (
    <button
      type="button"
      class={tone}
      disabled={disabled}
      aria-disabled={isBusy}
      aria-label={label}
      onClick={press}
    >
      {children}
    </button>
  );
}
