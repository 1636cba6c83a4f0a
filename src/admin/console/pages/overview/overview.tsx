// Whether the store is serving and what needs doing, and then the figures behind that.

import { messageOf } from '../../api/transport';
import { Card } from '../../ui/layout';
import { useLoad } from '../../ui/load';
import { Activity } from './activity';
import { DiskCard, Savings } from './disk';
import { Drives, Nodes } from './hardware';
import './overview.css';
import { isWhole, loadStatus, REFRESH_MS, type ShortStatus } from './status';
import { Healing, Imports, Repack, Replication } from './work';

function Verdict({ status }: { status: ShortStatus }) {
  return (
    <Card>
      <h1 class={status.verdict.tone} aria-live="polite">
        {status.verdict.text}
      </h1>
      {status.todo.length > 0 && (
        <ul class="todo" aria-label="What needs doing">
          {status.todo.map(({ tone, text, command }) => (
            <li key={text}>
              <p class={`name ${tone}`}>{text}</p>
              {command && <code>{command}</code>}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

export function OverviewPage() {
  const { value: status, error } = useLoad(loadStatus, [], REFRESH_MS);
  // Figures from before a failure would be good news that is no longer true.
  if (error !== undefined) {
    return (
      <Card>
        <h1 class="bad" aria-live="assertive">
          {messageOf(error)}
        </h1>
        <p class="faint">This page keeps asking.</p>
      </Card>
    );
  }
  if (!status) {
    return <p class="faint">Loading…</p>;
  }
  return (
    <>
      <Verdict status={status} />
      {isWhole(status) && (
        <>
          <Nodes ownId={status.node_id} />
          <Drives />
          <Savings status={status} />
          <DiskCard status={status} />
          <div class="pair">
            <Healing healing={status.healing} />
            <Repack />
          </div>
          <Imports />
          <Replication />
          <Activity />
        </>
      )}
    </>
  );
}
