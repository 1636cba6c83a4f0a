// What the node says of itself and of the store.

import { adminGet } from '../../api/admin';
import type { Tone } from '../../ui/layout';

export interface Todo {
  tone: Tone;
  text: string;
  command: string | null;
}

export interface Disk {
  /** If the disk cannot be measured, this is the only field. */
  error?: string;
  total_bytes: number;
  parts: Record<string, number>;
  sampled: boolean;
  grace_ends_by: string | null;
  saved_by_deduplication_bytes: number;
  saved_by_similarity_bytes: number;
  saved_by_compression_bytes: number;
}

/** A node that is rebuilding a damaged store says only this. */
export interface ShortStatus {
  verdict: { serving: boolean; tone: Tone; text: string };
  todo: Todo[];
}

export interface Status extends ShortStatus {
  node_id: string;
  objects: number;
  buckets: number;
  logical_bytes: number;
  drives_free_bytes: number;
  drives_reserve_bytes: number;
  disk: Disk;
  healing: {
    shards_to_rebuild_bytes: number;
    shards_to_balance_bytes: number;
    packs_to_rebuild_bytes: number;
  };
}

export function isWhole(status: ShortStatus): status is Status {
  return 'disk' in status;
}

export function loadStatus(): Promise<ShortStatus> {
  return adminGet('status');
}

/** How often the overview asks the node again. */
export const REFRESH_MS = 5000;
