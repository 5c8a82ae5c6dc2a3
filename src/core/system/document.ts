import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { makeFolder, syncFolder } from './files';
import { writeJson } from './json';
import { withLock } from './lock';

/** A JSON file that several processes read and change. */
export interface Document<T> {
  file: string;
  exists: () => boolean;
  /** Cheap: the file is parsed again only when it has changed. */
  read: () => T;
  /** `change` edits a copy, which is saved in one durable write. `initial` stands in for a missing file. */
  update: <R>(change: (draft: T) => R, initial?: T) => Promise<R>;
}

export function openDocument<T>(options: {
  file: string;
  lock: string;
  load: () => T;
  onChange: () => void;
}): Document<T> {
  const { file, lock, load, onChange } = options;
  let cached: { stamp: string; value: T } | undefined;
  return {
    file,
    exists: () => existsSync(file),
    read() {
      const stats = statSync(file, { throwIfNoEntry: false });
      const stamp = [stats?.ino, stats?.ctimeMs, stats?.size].join();
      if (cached?.stamp !== stamp) cached = { stamp, value: load() };
      return cached.value;
    },
    update: (change, initial) =>
      withLock(lock, () => {
        const isNew = !existsSync(file);
        const draft = isNew && initial ? initial : load();
        const before = JSON.stringify(draft);
        const result = change(draft);
        if (isNew || JSON.stringify(draft) !== before) {
          makeFolder(path.dirname(file));
          writeJson(file, draft);
          syncFolder(path.dirname(file));
          cached = undefined;
          onChange();
        }
        return result;
      }),
  };
}
