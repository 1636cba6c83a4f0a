// This page is being written.

export function Alarm(_: { isRoot: boolean }) {
  return null;
}
