// Shows an object's content, in a way that can run nothing.
// The object's own type is never used: text becomes a text node, and a picture or a recording
// becomes a blob whose type comes from the table below.

import { useEffect, useMemo, useState } from 'preact/hooks';
import { s3 } from '../../api/s3';
import { formatSize } from '../../ui/format';
import { Loaded, useLoad } from '../../ui/load';
import { requestFor, type Target } from './object';

const TEXT_BYTES_MAX = 256 * 1024;
const MEDIA_BYTES_MAX = 32 * 1024 * 1024;

// SVG is left out, because a blob of it runs its scripts in this origin once it is opened in a tab.
const MEDIA_TYPES = new Map(
  Object.entries({
    avif: 'image/avif',
    bmp: 'image/bmp',
    gif: 'image/gif',
    jpeg: 'image/jpeg',
    jpg: 'image/jpeg',
    png: 'image/png',
    webp: 'image/webp',
    flac: 'audio/flac',
    m4a: 'audio/mp4',
    mp3: 'audio/mpeg',
    ogg: 'audio/ogg',
    wav: 'audio/wav',
    mp4: 'video/mp4',
    webm: 'video/webm',
  }),
);

interface Props {
  target: Target;
  size: number;
  etag: string;
}

/** The range bounds the answer even if the object has grown since its size was read. */
async function readStart(target: Target, bytes: number): Promise<ArrayBuffer> {
  const headers = { range: `bytes=0-${bytes - 1}` };
  return (await s3({ method: 'GET', ...requestFor(target), headers })).body;
}

/** Returns null unless it is UTF-8. As a stream, it may end within a character. */
function asText(bytes: ArrayBuffer): string | null {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: true });
    return text.includes('\0') ? null : text;
  } catch {
    return null;
  }
}

function Text({ bytes, size }: { bytes: ArrayBuffer; size: number }) {
  const text = useMemo(() => asText(bytes), [bytes]);
  if (text === null) {
    return <p class="faint">It is not text, so there is no preview.</p>;
  }
  return (
    <>
      {size > bytes.byteLength && (
        <p class="faint">This is the first {formatSize(bytes.byteLength)}.</p>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <pre class="preview" tabIndex={0}>
        {text}
      </pre>
    </>
  );
}

function Media({ bytes, type }: { bytes: ArrayBuffer; type: string }) {
  const url = useMemo(() => URL.createObjectURL(new Blob([bytes], { type })), [bytes, type]);
  const [isBroken, setBroken] = useState(false);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  if (isBroken) {
    return <p class="faint">The browser cannot show it as {type}.</p>;
  }
  const shared = { class: 'preview', src: url, onError: () => setBroken(true) };
  if (type.startsWith('image/')) {
    return <img alt="The object’s content" {...shared} />;
  }
  const Player = type.startsWith('audio/') ? 'audio' : 'video';
  return <Player controls {...shared} />;
}

function Content({ target, size, etag, type }: Props & { type?: string }) {
  // Every action loads the page again, which must not fetch the same bytes or restart a recording.
  const [kept] = useState(() => new Map<string, ArrayBuffer>());
  const loading = useLoad(async () => {
    const bytes = kept.get(etag) ?? (await readStart(target, type ? size : TEXT_BYTES_MAX));
    kept.set(etag, bytes);
    return bytes;
  }, [etag]);
  return (
    <Loaded from={loading}>
      {(bytes) => (type ? <Media bytes={bytes} type={type} /> : <Text bytes={bytes} size={size} />)}
    </Loaded>
  );
}

export function Preview(props: Props) {
  const type = MEDIA_TYPES.get(props.target.key.split('.').pop()?.toLowerCase() ?? '');
  if (props.size === 0) {
    return <p class="faint">It is empty.</p>;
  }
  if (type && props.size > MEDIA_BYTES_MAX) {
    return <p class="faint">Above {formatSize(MEDIA_BYTES_MAX)} there is no preview.</p>;
  }
  return <Content key={props.target.key + props.etag} {...props} type={type} />;
}
