// Writes numbers and times for people, and reads the sizes that they write.

import { tidy } from './fields';

const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const TIME_UNITS: [string, number][] = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];

export function formatSize(bytes: number): string {
  let power = 0;
  // The unit is chosen after rounding, so that no figure reads 1024.0.
  while (Number((bytes / 1024 ** power).toFixed(power && 1)) >= 1024 && SIZE_UNITS[power + 1]) {
    power++;
  }
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${SIZE_UNITS[power]}`;
}

/** It loses nothing to rounding, so saving the form unchanged keeps the quota. */
export function writeExactSize(bytes: number): string {
  const power = SIZE_UNITS.findLastIndex((_, each) => bytes % 1024 ** each === 0);
  return `${bytes / 1024 ** power} ${SIZE_UNITS[power]}`;
}

export function readSize(text = ''): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) *([a-z]+)$/i.exec(tidy(text)) ?? [];
  const power = SIZE_UNITS.findIndex((each) => each.toLowerCase() === unit.toLowerCase());
  const bytes = Math.round(Number(amount) * 1024 ** power);
  if (power < 0 || bytes < 1024 || !Number.isSafeInteger(bytes)) {
    throw new Error('Write a size from 1 KiB to 7 PiB, such as 500 MiB, 20 GiB or 1.5 TiB.');
  }
  return bytes;
}

export function formatCount(count: number): string {
  return count.toLocaleString(undefined, { maximumFractionDigits: 1 });
}

export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

export function formatDate(when: string | number): string {
  return new Date(when).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

export function formatDuration(seconds: number): string {
  const [noun, length] = TIME_UNITS.find(([, each]) => seconds >= 2 * each) ?? ['second', 1];
  return countOf(Math.round(seconds / length), noun);
}
