// How far behind each bucket's copy is. Only root can see that.

import { adminGet } from './admin';

export interface Queue {
  bucket: string;
  remote: string;
  pending: number;
  failed: number;
  lag_seconds: number;
  backfilling: boolean;
  counted_all: boolean;
  trouble: string | null;
}

export async function loadQueues(): Promise<Queue[]> {
  return (await adminGet<{ buckets: Queue[] }>('replication')).buckets;
}
