// The fields of forms. Each keeps its own value, which the form reads by the field's name.

import type { ComponentProps } from 'preact';
import { useRef, useState } from 'preact/hooks';

interface Labelled {
  label: string;
  hint?: string;
}

/** Takes from typed or pasted text the spaces and invisible marks that documents and chats add. */
export function tidy(text = ''): string {
  return text.replace(/[\u200b-\u200f\u2060\ufeff]/g, '').trim();
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<'input'>) {
  return (
    <label>
      {label}
      <input spellcheck={false} autocomplete="off" autocapitalize="off" {...input} />
      {hint && <span class="faint">{hint}</span>}
    </label>
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<'textarea'>) {
  return (
    <label>
      {label}
      <textarea spellcheck={false} rows={14} {...area} />
      {hint && <span class="faint">{hint}</span>}
    </label>
  );
}

/** Each choice is a value and its words. The first is the default, unless `chosen` names another. */
export function Choice(
  props: Labelled & { name: string; choices: [string, string][]; chosen?: string },
) {
  return (
    <label>
      {props.label}
      <select name={props.name}>
        {props.choices.map(([value, words]) => (
          <option key={value} value={value} {...{ defaultSelected: value === props.chosen }}>
            {words}
          </option>
        ))}
      </select>
      {props.hint && <span class="faint">{props.hint}</span>}
    </label>
  );
}

export function Check(props: { label: string; name: string; isOn?: boolean }) {
  return (
    <label class="check">
      <input type="checkbox" name={props.name} defaultChecked={props.isOn} />
      {props.label}
    </label>
  );
}

export function CopyField({ label, value }: { label: string; value: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [words, setWords] = useState('Copy');
  const copy = () => {
    input.current?.select();
    navigator.clipboard.writeText(value).then(
      () => setWords('Copied'),
      () => setWords('Press Ctrl+C'),
    );
  };
  return (
    <div class="copy">
      <label>
        {label}
        <input ref={input} readOnly value={value} onFocus={() => input.current?.select()} />
      </label>
      <button type="button" onClick={copy}>
        {words}
      </button>
    </div>
  );
}
