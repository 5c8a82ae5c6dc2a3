import { watch } from 'node:fs';
import { readdir, realpath, stat, statfs } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseEnvelopeName } from '../../envelope/name';
import { stampOf } from '../../system/stamp';
import { envelopeNamesIn, regularFile } from './entries';

const CHECK_EVERY_MS = 1000;

/**
 * Hints by event where the file system has them, and otherwise by polling. Either way it checks the folder
 * itself every second, because events end for good when a folder is replaced or its drive is unplugged.
 */
export function watchFolder(folder: string, hint: () => void): () => Promise<void> {
  const stop = new AbortController();
  const poll = createPoll(folder, hint);
  let events: Events | undefined;
  let watched: string | undefined;

  async function checkFolder() {
    const stats = await stat(folder).catch(() => undefined);
    const identity = stats && `${stats.dev}:${stats.ino}:${stats.birthtimeMs}`;
    if (identity !== watched) {
      await events?.close();
      events = undefined;
      watched = identity;
      if (identity) events = await listen(folder, hint);
    }
    if (stats && !events?.isOpen()) await poll(stats.mtimeMs);
  }

  const running = (async () => {
    while (!stop.signal.aborted) {
      // Whatever is wrong with the folder, listing it reports that.
      await checkFolder().catch(() => undefined);
      await sleep(CHECK_EVERY_MS, undefined, { signal: stop.signal }).catch(() => undefined);
    }
    await events?.close();
  })();
  return () => {
    stop.abort();
    return running;
  };
}

/** chokidar's own polling would stat every file whenever one changes, which takes minutes over a slow mount. */
function createPoll(folder: string, hint: () => void) {
  let names: string[] = [];
  let readAt = NaN;
  let rereads = 0;
  let seen = '';
  return async (modifiedAt: number) => {
    // Some file systems keep times to two seconds, so a second change may not show in them.
    if (modifiedAt !== readAt) rereads = 3;
    readAt = modifiedAt;
    if (rereads-- > 0) names = await envelopeNamesIn(folder);
    const stamps = names.map(async (name) => `${name}:${stampOf(await regularFile(path.join(folder, name)))}`);
    const now = (await Promise.all(stamps)).join('/');
    if (now !== seen) hint();
    seen = now;
  };
}

/** Linux's numbers for file systems that report no change made from elsewhere: 9P (WSL's /mnt), NFS, SMB, FUSE… */
const SILENT_ON_LINUX = [0x01021997, 0x53464846, 0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x786f4256];
/** chokidar starts with a stat of every file, ignored or not: half a second and 20 MB for 20,000. */
const CROWDED = 1000;
const WRITE_DEBOUNCE_MS = 10;

/** An error, such as running out of inotify watches, closes it. */
interface Events {
  isOpen(): boolean;
  close(): Promise<void> | void;
}

/** Hints once it is listening, and then when an envelope appears or changes. Nothing where there are no events. */
async function listen(folder: string, hint: () => void): Promise<Events | undefined> {
  const real = await realpath(folder);
  if (!(await hasEvents(real))) return undefined;
  return (await readdir(real)).length > CROWDED ? listenInCrowd(real, hint) : listenWithChokidar(real, hint);
}

async function hasEvents(folder: string): Promise<boolean> {
  if (process.platform === 'win32') return !folder.startsWith('\\\\');
  if (process.platform === 'darwin') return !folder.startsWith('/Volumes/');
  return !SILENT_ON_LINUX.includes((await statfs(folder)).type >>> 0);
}

async function listenWithChokidar(folder: string, hint: () => void): Promise<Events> {
  const watcher = (await import('chokidar')).watch(folder, {
    depth: 0,
    atomic: false,
    ignoreInitial: true,
    followSymlinks: false,
    ignored: (file) => !parseEnvelopeName(path.basename(file)) && path.resolve(file) !== folder,
  });
  const close = () => watcher.close();
  watcher
    .on('ready', hint)
    .on('add', hint)
    .on('change', hint)
    .on('error', () => void close());
  return { isOpen: () => !watcher.closed, close };
}

function listenInCrowd(folder: string, hint: () => void): Events {
  let open = true;
  let writing: NodeJS.Timeout | undefined;
  const watcher = watch(folder, (event, name) => {
    // No name means that events were lost.
    if (name && !parseEnvelopeName(name)) return;
    clearTimeout(writing);
    if (event === 'rename') hint();
    else writing = setTimeout(hint, WRITE_DEBOUNCE_MS);
  });
  const close = () => {
    open = false;
    clearTimeout(writing);
    watcher.close();
  };
  watcher.on('error', close);
  hint();
  return { isOpen: () => open, close };
}
