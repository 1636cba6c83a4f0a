// A setting's XML as a tree. A form changes single paths in it, so all else is written back as read.

import type { XmlContent, XmlMembers } from '../../api/xml';
import type { Answers } from '../../ui/dialog';

export function treeOf(element: Element): XmlMembers {
  const tree: XmlMembers = {};
  for (const child of Array.from(element.children)) {
    const content = child.children.length ? treeOf(child) : (child.textContent ?? '');
    const earlier = tree[child.localName];
    tree[child.localName] = earlier === undefined ? content : [earlier, content].flat();
  }
  return tree;
}

/** An empty element was read as an empty text, and counts as one without members. */
function membersOf(content: XmlMembers[string]): XmlMembers {
  return typeof content === 'object' && !Array.isArray(content) ? content : {};
}

/** Follows a path of names, such as 'Filter/And/Prefix'. */
export function at(tree: XmlMembers, path: string): XmlMembers[string] {
  return path.split('/').reduce<XmlMembers[string]>((found, name) => membersOf(found)[name], tree);
}

export function textAt(tree: XmlMembers, path: string): string {
  const found = at(tree, path);
  return typeof found === 'object' ? '' : String(found ?? '');
}

export function listAt(tree: XmlMembers, path: string): XmlMembers[] {
  return [at(tree, path) ?? []].flat().map(membersOf);
}

/** Without a value, it removes the element, and each parent that this leaves empty. */
export function withValue(tree: XmlMembers, path: string, value?: XmlContent): XmlMembers {
  const [name = '', ...rest] = path.split('/');
  const inner = rest.length ? withValue(membersOf(tree[name]), rest.join('/'), value) : value;
  const isEmptied = rest.length > 0 && Object.keys(membersOf(inner)).length === 0;
  const { [name]: _, ...others } = tree;
  return inner === undefined || isEmptied ? others : { ...tree, [name]: inner };
}

export function isSame(first: unknown, second: unknown): boolean {
  return JSON.stringify(first) === JSON.stringify(second);
}

/** A text field drops line breaks, so a value that differs only by those has not been edited. */
export function isEdited(answer: string | undefined, shown: string): answer is string {
  return answer !== undefined && answer !== shown.replace(/[\r\n]/g, '');
}

/** `paths` gives the element of each field, by the field's name. An emptied field removes it. */
export function withEdits(tree: XmlMembers, paths: Record<string, string>, answers: Answers) {
  let edited = tree;
  for (const [name, path] of Object.entries(paths)) {
    const answer = answers[name];
    if (isEdited(answer, textAt(tree, path))) {
      edited = withValue(edited, path, answer || undefined);
    }
  }
  return edited;
}
