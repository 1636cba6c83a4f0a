// The SHA-256 of a file's parts. If a chosen file changes, Chromium refuses to read it, but Firefox
// reads what it holds now and still reports its old size.

export function fileHasChanged(): Error {
  return new Error('The browser cannot read the file. If it has changed, choose it again.');
}

function refuse(): never {
  throw fileHasChanged();
}

async function digestOf(bytes: BufferSource): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return btoa(String.fromCharCode(...digest));
}

export async function checksumOf(piece: Blob): Promise<string> {
  const bytes = await piece.arrayBuffer().catch(refuse);
  return bytes.byteLength === piece.size ? digestOf(bytes) : refuse();
}

/** Reads the file as one stream, since only that shows whether it has grown. */
export async function checksumsOf(file: Blob, partBytes: number, signal: AbortSignal) {
  const reader = file.stream().getReader();
  const part = new Uint8Array(Math.min(partBytes, file.size));
  const checksums: string[] = [];
  let filled = 0;
  let total = 0;
  try {
    for (;;) {
      signal.throwIfAborted();
      const { value } = await reader.read().catch(refuse);
      total += value?.length ?? 0;
      if (!value || total > file.size) {
        break;
      }
      for (let rest = value; rest.length > 0; ) {
        if (filled === part.length) {
          checksums.push(await digestOf(part));
          filled = 0;
        }
        const taken = rest.subarray(0, part.length - filled);
        part.set(taken, filled);
        filled += taken.length;
        rest = rest.subarray(taken.length);
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
  return total === file.size ? [...checksums, await digestOf(part.subarray(0, filled))] : refuse();
}
