// A bar of parts, and lines over time.

import {card, element, formatSize, row, text} from './dom.js';

const PLOT = {width: 340, height: 130, left: 66, top: 8, bottom: 20};

function colored(made, color) {
  made.style.setProperty('--color', color);
  return made;
}

function swatch(color) {
  return colored(text('swatch', ''), color);
}

// Each part is {label, meaning, color, bytes}.
export function partsBar(parts) {
  const pieces = parts.filter((part) => part.bytes > 0).map((part) => {
    const piece = element('div', {title: `${part.label}: ${formatSize(part.bytes)}`});
    piece.style.flex = `${part.bytes} 1 0`;
    return colored(piece, part.color);
  });
  const entries = parts.map(
      (part) => element(
          'li', {title: part.meaning, className: part.bytes ? '' : 'faint'}, swatch(part.color),
          part.label, text('number', formatSize(part.bytes))));
  return [
    element('div', {className: 'bar'}, ...pieces),
    element('ul', {className: 'legend'}, ...entries),
  ];
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

function clock(unixMs) {
  return new Date(unixMs).toLocaleTimeString();
}

// Each series is {label, color, values}, with a value for each time.
export function plot(title, times, series, format) {
  const {width, height, left, top, bottom} = PLOT;
  const highest = Math.max(2, ...series.flatMap((each) => each.values));
  const first = times[0];
  const last = times[times.length - 1];
  const x = (time) => left + (width - left - 1) * (time - first) / Math.max(last - first, 1);
  const y = (value) => top + (height - top - bottom) * (1 - value / highest);
  const grid = [0, highest / 2, highest].flatMap((value) => [
    shape('line', {x1: left, x2: width, y1: y(value), y2: y(value)}),
    shape('text', {'x': left - 6, 'y': y(value) + 4, 'text-anchor': 'end'}, format(value)),
  ]);
  const lines = series.map((each) => {
    const points = each.values.map((value, i) => `${x(times[i])},${y(value)}`).join(' ');
    return colored(shape('polyline', {points}), each.color);
  });
  const picture = shape(
      'svg',
      {'class': 'plot', 'viewBox': `0 0 ${width} ${height}`, 'aria-label': title, 'role': 'img'},
      ...grid, ...lines, shape('text', {x: left, y: height - 4}, clock(first)),
      shape('text', {'x': width, 'y': height - 4, 'text-anchor': 'end'}, clock(last)));
  const key = series.flatMap((each) => [swatch(each.color), text('faint', each.label)]);
  return card(row(element('h2', {}, title), ...key), picture);
}
