// Modal questions and messages.

import { type ComponentChildren, render } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { session } from '../api/session';
import { messageOf } from '../api/transport';
import { CopyField } from './fields';
import { place } from './place';

/** The values of a form's fields, by their names. A checkbox that is off has none. */
export type Answers = Record<string, string | undefined>;

export interface Question<T> {
  title: string;
  content?: ComponentChildren;
  verb: string;
  isDangerous?: boolean;
  isWide?: boolean;
  /** The button is disabled until this holds. */
  isValid?: (answers: Answers) => boolean;
  /** A further question before `act`. Unless it resolves to true, the form stays as it is. */
  confirm?: (answers: Answers) => Promise<boolean>;
  /** If it throws, the dialog stays and shows why. */
  act: (answers: Answers) => T | Promise<T>;
}

interface FrameProps {
  title: string;
  isWide?: boolean;
  /** While this is false, neither Escape nor Back closes the dialog. */
  mayLeave: boolean;
  close: () => void;
  children: ComponentChildren;
}

function Frame({ title, isWide, mayLeave, close, children }: FrameProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => place.watch(() => mayLeave && close()), [mayLeave, close]);
  useLayoutEffect(() => session.watch(() => session.get() || close()), [close]);
  // A browser closes a dialog at the second Escape even if it is asked not to.
  const closed = () => (mayLeave ? close() : dialog.current?.showModal());
  return (
    <dialog ref={dialog} class={isWide ? 'wide' : ''} aria-label={title} onClose={closed}>
      <h2 class="name">{title}</h2>
      {children}
    </dialog>
  );
}

function open<T>(draw: (close: (result?: T) => void) => ComponentChildren): Promise<T | undefined> {
  const opener = document.activeElement;
  const host = document.body.appendChild(document.createElement('div'));
  return new Promise((resolve) => {
    const close = (result?: T) => {
      render(null, host);
      host.remove();
      if (opener instanceof HTMLElement) {
        opener.focus({ preventScroll: true });
      }
      resolve(result);
    };
    render(draw(close), host);
  });
}

function answersOf(form: HTMLFormElement | null): Answers {
  const fields = form ? Array.from(new FormData(form)) : [];
  return Object.fromEntries(fields.map(([name, value]) => [name, String(value)]));
}

function Form<T>(props: { question: Question<T>; close: (result?: { value: T }) => void }) {
  const { question, close } = props;
  const form = useRef<HTMLFormElement>(null);
  const isSent = useRef(false);
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState('');
  const [answers, setAnswers] = useState<Answers>();
  const isValid = (given?: Answers) => !question.isValid || (!!given && question.isValid(given));
  useLayoutEffect(() => setAnswers(answersOf(form.current)), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    const given = answersOf(form.current);
    if (isSent.current || !isValid(given)) {
      return;
    }
    isSent.current = true;
    try {
      if (question.confirm && !((await question.confirm(given)) && form.current)) {
        isSent.current = false;
        return;
      }
      setBusy(true);
      close({ value: await question.act(given) });
    } catch (error) {
      isSent.current = false;
      setFailure(messageOf(error));
      setBusy(false);
    }
  };
  // What has been sent cannot be taken back, so Cancel is disabled meanwhile.
  return (
    <Frame title={question.title} isWide={question.isWide} mayLeave={!isBusy} close={() => close()}>
      <form ref={form} onSubmit={submit} onInput={() => setAnswers(answersOf(form.current))}>
        {question.content}
        <p class="bad name" role="alert">
          {isBusy ? '' : failure}
        </p>
        <div class="row">
          {isBusy && <span class="faint">Sent. Waiting for the node…</span>}
          <button type="button" disabled={isBusy} onClick={() => close()}>
            Cancel
          </button>
          <button
            type="submit"
            class={question.isDangerous ? 'danger' : 'primary'}
            disabled={!isValid(answers)}
            aria-disabled={isBusy}
          >
            {question.verb}
          </button>
        </div>
      </form>
    </Frame>
  );
}

/** Resolves to what `act` returns, in `value`, or to undefined if the dialog is left. */
export function ask<T>(question: Question<T>): Promise<{ value: T } | undefined> {
  return open((close) => <Form question={question} close={close} />);
}

/** The focus starts on Cancel, so that a second Enter destroys nothing. */
export function askToConfirm<T>(title: string, message: string, verb: string, act: () => T) {
  return ask({ title, content: <p class="name">{message}</p>, verb, isDangerous: true, act });
}

/** With `isKept`, only the button closes it. That is for what is never shown again. */
export async function show(
  title: string,
  content: ComponentChildren,
  { isKept = false, isWide = false } = {},
): Promise<void> {
  await open((close) => (
    <Frame title={title} isWide={isWide} mayLeave={!isKept} close={() => close()}>
      <div class="stack">
        {content}
        <div class="row">
          <button type="button" class="primary" onClick={(event) => event.detail < 2 && close()}>
            Done
          </button>
        </div>
      </div>
    </Frame>
  ));
}

/** Shows values to copy, each with its label. The focus starts on the first, where Enter is idle. */
export function showValues(title: string, message: string, values: [string, string][]) {
  const fields = values.map(([label, value]) => (
    <CopyField key={label} label={label} value={value} />
  ));
  return show(title, [<p key="">{message}</p>, fields], { isKept: true });
}
