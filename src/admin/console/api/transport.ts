// Sends a request to the node, and turns every way in which it can fail into a sentence.

/** A node that is stopped keeps its socket open, so only silence shows that it is gone. */
const SILENCE_MS = 15_000;

export class Refusal extends Error {
  /** `status` is 0 if nothing answered. */
  constructor(
    readonly code: string,
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Refusal && codes.includes(error.code);
}

export interface SendOptions {
  onProgress?: (sentBytes: number) => void;
  signal?: AbortSignal;
  silenceMs?: number;
}

export interface Reply {
  status: number;
  header(name: string): string | null;
  /** They are in lower case. */
  headerNames(): string[];
  body: ArrayBuffer;
}

export function textOfReply(reply: Reply): string {
  return new TextDecoder().decode(reply.body);
}

/** For an answer that did not come from Talus, such as a proxy's page. */
export function foreignRefusal(reply: Reply): Refusal {
  const causes = new Map([
    [413, 'A proxy in front of the node refuses a request of this size'],
    [502, 'A proxy in front of the node cannot reach it'],
    [503, 'The node cannot serve this now'],
    [504, 'A proxy in front of the node got no answer from it'],
  ]);
  const cause = causes.get(reply.status) ?? 'The answer is not one that the console understands';
  return new Refusal('BadAnswer', `${cause} (HTTP ${reply.status}).`, reply.status);
}

/** It uses XMLHttpRequest, because fetch cannot tell how far an upload has got. */
export function send(
  method: string,
  target: string,
  headers: Record<string, string>,
  body?: string | Blob,
  { onProgress, signal, silenceMs = SILENCE_MS }: SendOptions = {},
): Promise<Reply> {
  const request = new XMLHttpRequest();
  const noAnswer = new Refusal('NoAnswer', 'The node does not answer.');
  const ended = new AbortController();
  let timer = 0;
  return new Promise<Reply>((resolve, reject) => {
    const giveUp = (reason: Refusal) => {
      reject(reason);
      request.abort();
    };
    const expectMore = () => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, silenceMs, noAnswer);
    };
    const cancel = () => giveUp(new Refusal('Cancelled', 'It was cancelled.'));
    if (signal?.aborted) {
      cancel();
      return;
    }
    signal?.addEventListener('abort', cancel, { signal: ended.signal });
    request.open(method, target);
    request.responseType = 'arraybuffer';
    for (const [name, value] of Object.entries(headers)) {
      request.setRequestHeader(name, value);
    }
    request.upload.onprogress = (event) => {
      expectMore();
      onProgress?.(event.loaded);
    };
    request.onprogress = expectMore;
    request.onerror = () => reject(noAnswer);
    request.onload = () =>
      resolve({
        status: request.status,
        header: (name) => request.getResponseHeader(name),
        headerNames: () => request.getAllResponseHeaders().match(/^[^:\s]+/gm) ?? [],
        body: request.response,
      });
    expectMore();
    request.send(body);
  }).finally(() => {
    clearTimeout(timer);
    ended.abort();
  });
}
