// Prints how many operations a second Deno gets from the database at a URL.

const SECONDS = 3;
const KEYS = 10000;
const VALUE = 'v'.repeat(100);

function anyKey() {
  return ['key', Math.floor(Math.random() * KEYS)];
}

async function measure(name, callers, operation) {
  const end = performance.now() + SECONDS * 1000;
  let count = 0;
  await Promise.all(Array.from({length: callers}, async () => {
    for (; performance.now() < end; count++) {
      await operation();
    }
  }));
  console.log(`${name} x${callers}: ${Math.round(count / SECONDS)} a second`);
}

async function main() {
  const kv = await globalThis.Deno.openKv(globalThis.Deno.args[0]);
  for (const callers of [32, 1]) {
    await measure('set', callers, () => kv.set(anyKey(), VALUE));
    await measure('get', callers, () => kv.get(anyKey()));
  }
  await measure('sum of one key', 32, () => kv.atomic().sum(['count'], 1n).commit());
  kv.close();
}

main();
