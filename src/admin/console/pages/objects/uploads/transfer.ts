// Sends one file, whole or in parts.
// Invariants: Nothing is replaced unless `mayReplace` is set, and the node judges that at the commit.
//             Every body has its SHA-256, so the node stores nothing that changed on the way.
//             Parts are joined only if a second reading of the whole file agrees with them.
//             A part that the node has confirmed is not sent again while its upload is open.

import { pathOf, S3_PREFIX, s3With } from '../../../api/s3';
import { type Keys, type Request, signRequest } from '../../../api/signer';
import { hasCode, Refusal, type Reply, type SendOptions } from '../../../api/transport';
import { documentOf, textOf, writeXml, type XmlMembers } from '../../../api/xml';
import { formatSize } from '../../../ui/format';
import { checksumOf, checksumsOf, fileHasChanged } from './checksums';

const PART_BYTES_MIN = 8 * 1024 ** 2;
const PARTS_MAX = 10_000;
/** A part is held in memory, and has 525 MiB for a file of this size. */
const FILE_BYTES_MAX = 5 * 1024 ** 4;
const PARTS_AT_ONCE = 2;
const RETRY_DELAYS_MS = [300, 1000, 3000];
/** The node may keep a body waiting for 30 s before it says that it is busy. */
const BODY_SILENCE_MS = 60_000;
const COMPLETION_SILENCE_MS = 600_000;
/** A signature holds for 15 minutes. */
const SIGN_AGAIN_MS = 300_000;

/** Whether the same request may succeed later. A full disk is not tried again unasked. */
export function isPassing(error: unknown): boolean {
  const isBusy = error instanceof Refusal && error.status >= 500 && error.status <= 504;
  return isBusy || hasCode(error, 'NoAnswer', 'RequestTimeout', 'BadDigest');
}

export class Transfer {
  mayReplace = false;
  /** It is set while a request is out that may make the object appear. */
  isCommitting = false;
  private readonly path: string;
  private readonly partBytes: number;
  private uploadId = '';
  private arePartsVerified = false;
  private readonly parts = new Map<number, XmlMembers>();
  private readonly bytesByPart = new Map<number, number>();
  private lastWords?: { target: string; headers: Record<string, string> };
  private signer = 0;

  /** It keeps the keys that began it, so that it can be aborted after signing out. */
  constructor(
    private readonly keys: Keys,
    readonly bucket: string,
    readonly key: string,
    readonly file: Blob,
    private readonly onProgress: () => void,
  ) {
    this.path = pathOf(bucket, key);
    this.partBytes = Math.max(PART_BYTES_MIN, Math.ceil(file.size / PARTS_MAX));
  }

  get sentBytes(): number {
    return Array.from(this.bytesByPart.values()).reduce((sum, bytes) => sum + bytes, 0);
  }

  /** It throws PreconditionFailed if the key is taken. After any failure it can be run again. */
  async run(signal: AbortSignal): Promise<void> {
    if (this.file.size > FILE_BYTES_MAX) {
      throw new Error(`The console uploads files of up to ${formatSize(FILE_BYTES_MAX)}.`);
    }
    this.isCommitting = false;
    if (!this.mayReplace && !this.uploadId) {
      await this.refuseIfTaken(signal);
    }
    if (this.file.size <= this.partBytes) {
      const [checksum] = await checksumsOf(this.file, this.partBytes, signal);
      const headers = { ...this.typed(), ...this.condition() };
      await this.sendPiece(1, { headers }, signal, checksum);
      return;
    }
    await this.open(signal);
    await this.sendParts(signal);
    await this.verifyParts(signal);
    await this.complete(signal);
  }

  /** Drops the parts on the node. If that fails, this can be called again. */
  async abort(): Promise<void> {
    if (this.uploadId) {
      await this.send(this.abortion(), {}).catch((error: unknown) => {
        if (!hasCode(error, 'NoSuchUpload', 'NoSuchBucket')) {
          throw error;
        }
      });
    }
    this.forget();
    this.bytesByPart.clear();
  }

  /** For a page that is closing, which has no time left to sign a request. */
  abortAtOnce(): void {
    if (this.lastWords) {
      const { target, headers } = this.lastWords;
      fetch(S3_PREFIX + target, { method: 'DELETE', headers, keepalive: true }).catch(() => {});
    }
  }

  private abortion(): Request {
    return { method: 'DELETE', path: this.path, query: { uploadId: this.uploadId } };
  }

  private forget(): void {
    clearInterval(this.signer);
    this.lastWords = undefined;
    this.uploadId = '';
    this.arePartsVerified = false;
    this.parts.clear();
  }

  private typed(): Record<string, string> {
    return { 'content-type': this.file.type || 'application/octet-stream' };
  }

  private condition(): Record<string, string> {
    return this.mayReplace ? {} : { 'if-none-match': '*' };
  }

  private async send(request: Request, options: SendOptions): Promise<Reply> {
    for (const delay of RETRY_DELAYS_MS) {
      try {
        return await s3With(this.keys, request, options);
      } catch (error) {
        if (!isPassing(error)) {
          throw error;
        }
      }
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
    return s3With(this.keys, request, options);
  }

  /** This only saves sending the file first. A user who may not read learns at the commit. */
  private async refuseIfTaken(signal: AbortSignal): Promise<void> {
    try {
      await this.send({ method: 'HEAD', path: this.path }, { signal });
    } catch (error) {
      if (error instanceof Refusal && error.status >= 400 && error.status < 500) {
        return;
      }
      throw error;
    }
    throw new Refusal('PreconditionFailed', 'It exists already.', 412);
  }

  private async sendPiece(
    number: number,
    own: Partial<Request>,
    signal: AbortSignal,
    known?: string,
  ) {
    const piece = this.file.slice((number - 1) * this.partBytes, number * this.partBytes);
    const checksum = known ?? (await checksumOf(piece));
    const headers = { ...own.headers, 'x-amz-checksum-sha256': checksum };
    const onProgress = (bytes: number) => {
      this.bytesByPart.set(number, bytes);
      this.onProgress();
    };
    const request = { method: 'PUT', path: this.path, query: own.query, headers, body: piece };
    this.isCommitting = !this.uploadId;
    try {
      const reply = await this.send(request, { signal, onProgress, silenceMs: BODY_SILENCE_MS });
      onProgress(piece.size);
      return { ETag: reply.header('etag') ?? '', ChecksumSHA256: checksum };
    } catch (error) {
      onProgress(0);
      throw error;
    }
  }

  /** Once it is sent it is not cancelled, since only its answer names the upload to abort. */
  private async open(signal: AbortSignal): Promise<void> {
    if (this.uploadId || signal.aborted) {
      return;
    }
    const headers = { ...this.typed(), 'x-amz-checksum-algorithm': 'SHA256' };
    const request = { method: 'POST', path: this.path, query: { uploads: '' }, headers };
    this.uploadId = textOf(documentOf(await this.send(request, {})), 'UploadId');
    const sign = async () => {
      this.lastWords = await signRequest(this.keys, 'console', this.abortion());
    };
    this.signer = setInterval(sign, SIGN_AGAIN_MS);
    await sign();
  }

  private partNumbers(): number[] {
    const length = Math.ceil(this.file.size / this.partBytes);
    return Array.from({ length }, (_, index) => index + 1);
  }

  /** After a failure it lets the other parts that are on their way arrive. */
  private async sendParts(signal: AbortSignal): Promise<void> {
    const missing = this.partNumbers().filter((number) => !this.parts.has(number));
    const failures: unknown[] = [];
    const work = async () => {
      for (let number = missing.shift(); number && !failures.length; number = missing.shift()) {
        const query = { uploadId: this.uploadId, partNumber: number };
        try {
          this.parts.set(number, await this.sendPiece(number, { query }, signal));
        } catch (error) {
          failures.push(error);
        }
      }
    };
    await Promise.all(Array.from({ length: PARTS_AT_ONCE }, work));
    if (failures.length > 0) {
      throw failures[0];
    }
  }

  private async verifyParts(signal: AbortSignal): Promise<void> {
    if (this.arePartsVerified) {
      return;
    }
    const checksums = await checksumsOf(this.file, this.partBytes, signal);
    if (checksums.some((each, index) => each !== this.parts.get(index + 1)?.ChecksumSHA256)) {
      throw fileHasChanged();
    }
    this.arePartsVerified = true;
  }

  /** The node answers a repeated completion as it did the first, so a lost answer does no harm. */
  private async complete(signal: AbortSignal): Promise<void> {
    const Part = this.partNumbers().map((number) => ({
      PartNumber: number,
      ...this.parts.get(number),
    }));
    const request = {
      method: 'POST',
      path: this.path,
      query: { uploadId: this.uploadId },
      headers: { ...this.condition(), 'x-amz-mp-object-size': String(this.file.size) },
      body: writeXml('CompleteMultipartUpload', { Part }),
    };
    this.isCommitting = true;
    documentOf(await this.send(request, { signal, silenceMs: COMPLETION_SILENCE_MS }));
    this.forget();
  }
}
