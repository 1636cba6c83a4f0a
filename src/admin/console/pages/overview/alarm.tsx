// A line above every other page, for as long as something is wrong with the store.

import { jsonOf } from '../../api/admin';
import { messageOf, send, textOfReply } from '../../api/transport';
import type { Tone } from '../../ui/layout';
import { useLoad } from '../../ui/load';
import { Link } from '../../ui/place';
import { loadStatus } from './status';

const CHECK_MS = 10_000;

async function readVerdict(): Promise<{ tone: Tone; text: string }> {
  return (await loadStatus()).verdict;
}

/** The status needs the root keys, so a user learns only whether the node is ready. */
async function readReadiness(): Promise<{ tone: Tone; text: string }> {
  const reply = await send('GET', '/health/ready', {});
  // Any other answer is a refusal, which this throws.
  if (textOfReply(reply) !== 'ready\n') {
    jsonOf(reply);
  }
  return { tone: 'good', text: '' };
}

export function Alarm({ isRoot }: { isRoot: boolean }) {
  const { value, error } = useLoad(isRoot ? readVerdict : readReadiness, [isRoot], CHECK_MS);
  const verdict = error === undefined ? value : { tone: 'bad', text: messageOf(error) };
  if (!verdict || verdict.tone === 'good') {
    return null;
  }
  return (
    <p class={`alarm ${verdict.tone}`} role="status">
      {verdict.text} {isRoot && <Link to={{ page: 'overview' }}>See the overview</Link>}
    </p>
  );
}
