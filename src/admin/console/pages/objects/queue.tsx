// This page is being written.

export function UploadQueue() {
  return null;
}
