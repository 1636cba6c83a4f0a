// This node's requests, traffic and GC backlog over the last hour.

import { adminGet } from '../../api/admin';
import { formatCount, formatSize } from '../../ui/format';
import { Loaded, useLoad } from '../../ui/load';
import { BLUE, ORANGE, Plot, RED } from './charts';
import { REFRESH_MS } from './status';

interface Reading {
  unix_ms: number;
  requests: number;
  failures: number;
  received_bytes: number;
  sent_bytes: number;
  queue_depth: number;
}

/** The last reading is taken at the request, which may be a moment after the one before. That one
 * is left out, so that the newest rate spans a whole interval too. */
function spaced(readings: Reading[]): Reading[] {
  return readings.filter((_, i) => i === 0 || i !== readings.length - 2);
}

function rates(readings: Reading[], field: keyof Reading) {
  return readings.map((reading, i) => {
    const before = readings[i - 1] ?? reading;
    const seconds = (reading.unix_ms - before.unix_ms) / 1000;
    const value = seconds > 0 ? (reading[field] - before[field]) / seconds : 0;
    return { unixMs: reading.unix_ms, value };
  });
}

function Plots({ readings }: { readings: Reading[] }) {
  const requests = [
    { label: 'all', color: BLUE, points: rates(readings, 'requests') },
    { label: 'failed', color: RED, points: rates(readings, 'failures') },
  ];
  const traffic = [
    { label: 'in', color: BLUE, points: rates(readings, 'received_bytes') },
    { label: 'out', color: ORANGE, points: rates(readings, 'sent_bytes') },
  ];
  const depths = readings.map((each) => ({ unixMs: each.unix_ms, value: each.queue_depth }));
  const backlog = [{ label: 'chunks', color: ORANGE, points: depths }];
  return (
    <div class="plots">
      <Plot title="Requests a second" series={requests} format={formatCount} />
      <Plot title="Traffic a second" series={traffic} format={formatSize} />
      <Plot title="GC backlog" series={backlog} format={formatCount} />
    </div>
  );
}

export function Activity() {
  const timeline = useLoad(() => adminGet<{ readings: Reading[] }>('timeline'), [], REFRESH_MS);
  return <Loaded from={timeline}>{({ readings }) => <Plots readings={spaced(readings)} />}</Loaded>;
}
