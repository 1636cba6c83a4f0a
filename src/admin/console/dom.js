// Builds elements and writes numbers. A string only ever becomes a text node.

const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function text(className, content) {
  return element('span', {className}, content);
}

export function card(...children) {
  return element('section', {className: 'card'}, ...children);
}

export function row(...children) {
  return element('div', {className: 'row'}, ...children);
}

export function button(label, onclick, className = '') {
  return element('button', {type: 'button', onclick, className}, label);
}

export function link(label, place) {
  return element('a', {href: `#${new URLSearchParams(place)}`, className: 'name'}, label);
}

export function field(label, properties) {
  return element('label', {}, label, element('input', {spellcheck: false, ...properties}));
}

// Each column is [heading, cell of an item, class].
export function table(columns, items, textIfEmpty) {
  if (items.length === 0) {
    return element('p', {className: 'faint'}, textIfEmpty);
  }
  const line = (tag, fill) => element(
      'tr', {},
      ...columns.map((column) => element(tag, {className: column[2] || ''}, ...fill(column))));
  const head = element('thead', {}, line('th', (column) => [column[0]]));
  const lines = items.map((item) => line('td', (column) => [column[1](item)].flat()));
  return element(
      'div', {className: 'scrolls'}, element('table', {}, head, element('tbody', {}, ...lines)));
}

export function formatSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${SIZE_UNITS[power]}`;
}

export function formatCount(count) {
  return count.toLocaleString(undefined, {maximumFractionDigits: 1});
}

export function formatDate(iso) {
  return new Date(iso).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'});
}

// An empty message hides it.
export function showNotice(message) {
  const notice = document.getElementById('notice');
  notice.textContent = message;
  notice.hidden = !message;
}
