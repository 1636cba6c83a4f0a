// Prints the result of each operation of a generated sequence. Usage: sequence.js LOCATION SEED

import process from 'node:process';

import {openKv} from './open.js';

const STEPS = 400;
const PARTS = ['a', 'b', 'a\0', '', 1, -2.5, 7n, -(2n ** 70n), true, new Uint8Array([0, 255])];
const VALUES = [null, 'é', 3, 0.5, -4n, new Uint8Array([1, 0]), {deep: [1, 'x']}, 'x'.repeat(5000)];

let state = Number(process.argv[3]);

function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor(state / 2 ** 32 * limit);
}

function any(choices) {
  return choices[below(choices.length)];
}

function some(limit, make) {
  return Array.from({length: 1 + below(limit)}, make);
}

// No key is a prefix that is listed, since @deno/kv mishandles that.
function anyKey() {
  return [any(PARTS.slice(0, 3)), any(PARTS)];
}

// Stores differ in their versionstamps, but not in which commit each belongs to.
const stamps = [];

function show(result) {
  return JSON.stringify(result, (name, value) => {
    if (name === 'versionstamp') {
      return stamps.indexOf(value);
    }
    const isU64 = value && typeof value.value === 'bigint' && !('key' in value);
    return isU64 ? `${value.value}u` : typeof value === 'bigint' ? `${value}n` : value;
  });
}

async function commit(kv) {
  const write = kv.atomic();
  for (const key of some(3, anyKey).slice(1)) {
    const {versionstamp} = await kv.get(key);
    const choices = [null, any([null, ...stamps]), ...Array(4).fill(versionstamp)];
    write.check({key, versionstamp: any(choices)});
  }
  for (const [place, key] of some(3, anyKey).entries()) {
    // Only the first may be refused, since Deno's own store keeps what came before it.
    const verb = any(place === 0 ? ['set', 'sum', 'min', 'max'] : ['set', 'delete', 'delete']);
    write[verb](key, verb === 'set' ? any(VALUES) : any([0n, 5n, 2n ** 64n - 1n]));
  }
  const result = await write.commit();
  if (result.ok) {
    stamps.push(result.versionstamp);
  }
  return result;
}

async function list(kv) {
  const [first, last] = [anyKey(), anyKey()];
  const between = {start: ['a'], end: ['b', ...last]};
  const selector = any([{prefix: []}, {prefix: first.slice(0, 1)}, between]);
  const options = {reverse: any([true, false]), limit: any([1, 4, 500]), batchSize: any([2, 100])};
  const entries = [];
  for await (const entry of kv.list(selector, options)) {
    entries.push(entry);
  }
  return entries;
}

async function main() {
  const kv = await openKv(process.argv[2]);
  const operations = [
    commit,
    commit,
    list,
    () => kv.get(anyKey(), {consistency: any(['strong', 'eventual'])}),
    () => kv.getMany(some(10, anyKey)),
  ];
  for (let step = 0; step < STEPS; step++) {
    console.log(await any(operations)(kv).then(show, () => 'refused'));
  }
  console.log(stamps.every((stamp, at) => at === 0 || stamps[at - 1] < stamp));
  kv.close();
}

main();
