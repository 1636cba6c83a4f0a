// Reads and writes the XML of S3, IAM and STS.

import { foreignRefusal, Refusal, type Reply, textOfReply } from './transport';

// The page's content policy lets no string become markup except through this one policy. What it
// yields is only ever parsed as XML, into a detached document that runs nothing.
const xmlPolicy = window.trustedTypes?.createPolicy('xml', { createHTML: (text) => text });

declare global {
  interface Window {
    trustedTypes?: {
      createPolicy(
        name: string,
        rules: { createHTML(text: string): string },
      ): { createHTML(text: string): string };
    };
  }
}

/** Returns null unless the text is XML. */
function parse(text: string): Element | null {
  if (!text.startsWith('<?xml')) {
    return null;
  }
  const source = xmlPolicy?.createHTML(text) ?? text;
  const parsed = new DOMParser().parseFromString(source, 'application/xml');
  return parsed.querySelector('parsererror') ? null : parsed.documentElement;
}

export function childrenOf(parent: Element | null | undefined, name: string): Element[] {
  return Array.from(parent?.children ?? []).filter((child) => child.localName === name);
}

/** Follows a path of names, such as 'Owner/ID'. */
export function childOf(parent: Element | null | undefined, path: string): Element | undefined {
  let found = parent ?? undefined;
  for (const name of path.split('/')) {
    found = childrenOf(found, name)[0];
  }
  return found;
}

export function textOf(parent: Element | null | undefined, path: string): string {
  return childOf(parent, path)?.textContent ?? '';
}

export function refusalOf(reply: Reply): Refusal {
  const root = parse(textOfReply(reply));
  const error = root?.localName === 'Error' ? root : childOf(root, 'Error');
  return error
    ? new Refusal(textOf(error, 'Code'), textOf(error, 'Message'), reply.status)
    : foreignRefusal(reply);
}

/** A copy or a completion can fail after its 200 has been sent, so the root counts too. */
export function documentOf(reply: Reply): Element {
  const root = parse(textOfReply(reply));
  if (!root || root.localName === 'Error') {
    throw refusalOf(reply);
  }
  return root;
}

/** A list repeats its element, and a member that is undefined is left out. */
export type XmlContent = string | number | boolean | XmlMembers;
export interface XmlMembers {
  [name: string]: XmlContent | XmlContent[] | undefined;
}

export function writeXml(name: string, content: XmlContent): string {
  if (typeof content !== 'object') {
    const text = String(content).replace(/[<>&\r\n\t]/g, (letter) => `&#${letter.charCodeAt(0)};`);
    return `<${name}>${text}</${name}>`;
  }
  const members = Object.entries(content).flatMap(([member, value]) =>
    [value ?? []].flat().map((each) => writeXml(member, each)),
  );
  return `<${name}>${members.join('')}</${name}>`;
}
