// A bar of parts, and lines over time.

import { formatSize } from '../../ui/format';
import { Card } from '../../ui/layout';

export const BLUE = '#2f6fb3';
export const ORANGE = '#e0912f';
export const RED = '#c8453b';

const PLOT = { width: 340, height: 130, left: 66, top: 8, bottom: 20 };

interface Part {
  label: string;
  meaning: string;
  color: string;
  bytes: number;
}

interface Series {
  label: string;
  color: string;
  points: { unixMs: number; value: number }[];
}

function Swatch({ color }: { color: string }) {
  return <span class="swatch" style={{ '--color': color }} />;
}

export function PartsBar({ parts }: { parts: Part[] }) {
  const present = parts.filter((part) => part.bytes > 0);
  return (
    <>
      <div class="bar">
        {present.map(({ label, color, bytes }) => (
          <div key={label} title={label} style={{ '--color': color, flex: `${bytes} 1 0` }} />
        ))}
      </div>
      <ul class="legend">
        {present.map(({ label, meaning, color, bytes }) => (
          <li key={label} title={meaning}>
            <Swatch color={color} />
            {label} <span class="number">{formatSize(bytes)}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

function clock(unixMs: number): string {
  return new Date(unixMs).toLocaleTimeString();
}

export function Plot(props: { title: string; series: Series[]; format: (n: number) => string }) {
  const { title, series, format } = props;
  const { width, height, left, top, bottom } = PLOT;
  const points = series.flatMap((each) => each.points);
  const highest = Math.max(2, ...points.map((point) => point.value));
  const first = points[0]?.unixMs ?? Date.now();
  const last = points.at(-1)?.unixMs ?? first;
  const x = (time: number) =>
    left + ((width - left - 1) * (time - first)) / Math.max(last - first, 1);
  const y = (value: number) => top + (height - top - bottom) * (1 - value / highest);
  const key = series.map((each) => (
    <span key={each.label} class="faint">
      <Swatch color={each.color} /> {each.label} {format(each.points.at(-1)?.value ?? 0)}
    </span>
  ));
  return (
    <Card title={title}>
      <svg class="plot" viewBox={`0 0 ${width} ${height}`} role="img" aria-label={title}>
        {[0, highest / 2, highest].map((value) => (
          <g key={value}>
            <line x1={left} x2={width} y1={y(value)} y2={y(value)} />
            <text x={left - 6} y={y(value) + 4} text-anchor="end">
              {format(value)}
            </text>
          </g>
        ))}
        {series.map((each) => (
          <polyline
            key={each.label}
            style={{ '--color': each.color }}
            points={each.points.map((point) => `${x(point.unixMs)},${y(point.value)}`).join(' ')}
          />
        ))}
        <text x={left} y={height - 4}>
          {clock(first)}
        </text>
        <text x={width} y={height - 4} text-anchor="end">
          {clock(last)}
        </text>
      </svg>
      <div class="row">{key}</div>
    </Card>
  );
}
