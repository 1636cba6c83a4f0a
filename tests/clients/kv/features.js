// What a generated sequence does not cover. Usage: features.js URL

import assert from 'node:assert/strict';
import process from 'node:process';

import {openKv} from './open.js';

async function watchesAndExpiry(kv) {
  await kv.set(['watched'], 'first');
  const reader = kv.watch([['watched'], ['absent']]).getReader();
  const next = async () => (await reader.read()).value.map((entry) => entry.value);
  assert.deepEqual(await next(), ['first', null]);
  await kv.set(['absent'], 'here');
  assert.deepEqual(await next(), ['first', 'here']);
  await kv.set(['watched'], 'brief', {expireIn: 50});
  while ((await next())[0] !== null) {
    continue;
  }
  await reader.cancel();
}

async function manyAtOnce(kv) {
  await Promise.all(Array.from({length: 100}, () => kv.atomic().sum(['count'], 1n).commit()));
  assert.equal((await kv.get(['count'])).value.value, 100n);
}

async function refusalsReachTheUser(kv) {
  await assert.rejects(kv.atomic().sum(['absent'], 1n).commit(), /a value that is no number/);
}

async function onlyOnDeno(kv) {
  const {versionstamp} = await kv.set(['log', kv.commitVersionstamp()], 'entry');
  assert.equal((await kv.get(['log', versionstamp])).value, 'entry');
  for (const [start, step, end] of [[1, 0.5, 1.5], [2n ** 64n, -1n, 2n ** 64n - 1n]]) {
    await kv.atomic().set(['v8'], start).mutate({type: 'sum', key: ['v8'], value: step}).commit();
    assert.equal((await kv.get(['v8'])).value, end);
  }
}

async function onlyOnNode(kv) {
  await kv.enqueue('a job', {delay: 10});
}

async function main() {
  const kv = await openKv(process.argv[2]);
  await watchesAndExpiry(kv);
  await manyAtOnce(kv);
  await refusalsReachTheUser(kv);
  await (globalThis.Deno ? onlyOnDeno : onlyOnNode)(kv);
  kv.close();
  console.log('done');
}

main();
