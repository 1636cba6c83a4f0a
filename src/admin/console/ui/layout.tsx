// The pieces that pages are made of.

import type { ComponentChildren } from 'preact';
import { Link, type Place } from './place';

export type Tone = 'good' | 'warn' | 'bad' | 'faint';

/** The page's heading, with its buttons as the children. */
export function Title(props: { text: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="row">
      <h1 class="name">{props.text}</h1>
      {props.children}
    </div>
  );
}

export function Card(props: {
  title?: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card">
      {props.title && (
        <div class="row">
          <h2>{props.title}</h2>
          {props.actions}
        </div>
      )}
      {props.children}
    </section>
  );
}

export function Badge(props: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${props.tone}`}>{props.children}</span>;
}

/** A user's own text, whose spaces and direction must not spill into what is around it. */
export function Name({ children }: { children: ComponentChildren }) {
  return <span class="name">{children}</span>;
}

export interface Tab {
  words: string;
  to: Place;
  current: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ words, to, current }) => (
        <Link key={words} to={to} current={current}>
          {words}
        </Link>
      ))}
    </nav>
  );
}

/** A fact whose value is empty is left out. */
export function Facts({ facts }: { facts: [string, ComponentChildren][] }) {
  const stated = facts.filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {stated.map(([label, value]) => (
        <div key={label}>
          <dt class="name">{label}</dt>
          <dd class="name">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export interface Column<T> {
  heading: string;
  cell: (item: T) => ComponentChildren;
  kind?: 'number' | 'actions';
}

/** At a phone's width, each row becomes a block with its headings beside the values. */
export function Table<T>(props: {
  columns: Column<T>[];
  items: T[];
  /** It keeps a row's focus and selection across a refresh. */
  keyOf: (item: T) => string;
  empty: string;
}) {
  if (props.items.length === 0) {
    return <p class="faint">{props.empty}</p>;
  }
  return (
    <table>
      <thead>
        <tr>
          {props.columns.map(({ heading, kind }) => (
            <th key={heading} class={kind} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.items.map((item) => (
          <tr key={props.keyOf(item)}>
            {props.columns.map(({ heading, cell, kind }) => (
              <td key={heading} class={kind} data-heading={heading}>
                {cell(item)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
