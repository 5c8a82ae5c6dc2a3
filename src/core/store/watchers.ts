import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { version } from '../../../package.json';
import { runDirOf } from '../settings/places';
import { makeFolder, removeSync, unlessMissing } from '../system/files';
import { hasLiveOwner, keepLease, liveOwners, newOwnerName } from '../system/owner';

/* A watcher is the app or `waybill watch`. Each keeps a file in `run/watchers`, which holds its version. */

interface Home {
  configDir: string;
}

const watchersDir = ({ configDir }: Home) => path.join(runDirOf(configDir), 'watchers');

export const isWatched = (home: Home) => hasLiveOwner(watchersDir(home));

/** The running watchers that are not of this version. Those before 0.3 left their file empty. */
export function otherVersionWatchers(home: Home): { pid: number; version: string | undefined }[] {
  return liveOwners(watchersDir(home)).flatMap(({ pid, file }) => {
    const stated = unlessMissing(() => readFileSync(file, 'utf8'));
    return stated === undefined || stated === version ? [] : { pid, version: stated || undefined };
  });
}

/** Says that this process is watching, until the returned function is called. */
export function declareWatching(home: Home): () => void {
  const file = path.join(watchersDir(home), newOwnerName());
  makeFolder(path.dirname(file));
  writeFileSync(file, version);
  const stopRenewing = keepLease(file);
  return () => {
    stopRenewing();
    removeSync(file);
  };
}
