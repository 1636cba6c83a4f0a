// The ways to choose what to upload: the browser's pickers, and dropping.

import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../api/transport';
import { showProblem } from '../../../ui/notice';
import { checkRoomFor, enqueue, type Source } from './schedule';

function report(error: unknown): void {
  showProblem(`Nothing was added to the uploads. ${messageOf(error)}`);
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  // Each call gives only some of them.
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (some.length === 0) {
      return children;
    }
    children.push(...some);
    checkRoomFor(children.length);
  }
}

async function gather(entry: FileSystemEntry, parent: string, found: Source[]): Promise<void> {
  const name = parent + entry.name;
  checkRoomFor(found.length + 1);
  if (entry.isFile) {
    const fileEntry = entry as FileSystemFileEntry;
    const file = await new Promise<File>(fileEntry.file.bind(fileEntry)).catch(() => {
      throw new Error(`The browser cannot read ${name}.`);
    });
    found.push({ name, file });
    return;
  }
  const children = await childrenOf(entry as FileSystemDirectoryEntry);
  if (children.length === 0) {
    found.push({ name: `${name}/`, file: new Blob() });
  }
  for (const child of children) {
    await gather(child, `${name}/`, found);
  }
}

async function sourcesOf(dropped: DataTransfer): Promise<Source[]> {
  // The browser empties the list at the first await.
  const items = Array.from(dropped.items, (item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));
  const found: Source[] = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) {
      await gather(entry, '', found);
    } else if (file) {
      found.push({ name: file.name, file });
    }
  }
  return found;
}

/** Takes what is dropped anywhere on the page. Returns whether files are held over it. */
export function useDrop(bucket: string, folder: string): boolean {
  const [isDragging, setDragging] = useState(false);
  useEffect(() => {
    const follow = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) {
        return;
      }
      event.preventDefault();
      setDragging(event.type === 'dragover');
      if (event.type === 'drop') {
        sourcesOf(event.dataTransfer)
          .then((sources) => enqueue(bucket, folder, sources))
          .catch(report);
      }
    };
    const ended = new AbortController();
    for (const name of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(name, follow, { signal: ended.signal });
    }
    return () => ended.abort();
  }, [bucket, folder]);
  return isDragging;
}

export function Picker({ bucket, folder }: { bucket: string; folder: string }) {
  const files = useRef<HTMLInputElement>(null);
  const tree = useRef<HTMLInputElement>(null);
  const take = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    const chosen = Array.from(input.files ?? []);
    // Otherwise choosing the same file again would be no change.
    input.value = '';
    try {
      enqueue(
        bucket,
        folder,
        chosen.map((file) => ({ name: file.webkitRelativePath || file.name, file })),
      );
    } catch (error) {
      report(error);
    }
  };
  return (
    <>
      <input ref={files} type="file" multiple hidden onChange={take} />
      <input
        ref={tree}
        type="file"
        name="tree"
        hidden
        onChange={take}
        {...{ webkitdirectory: true }}
      />
      <button type="button" onClick={() => tree.current?.click()}>
        Upload a folder
      </button>
      <button type="button" class="primary" onClick={() => files.current?.click()}>
        Upload
      </button>
    </>
  );
}
