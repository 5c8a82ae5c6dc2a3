import { closeSync, fstatSync, openSync, readFileSync, readSync, realpathSync, statSync, watch } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { makeFolder } from '../system/files';
import { parseLines } from '../system/json';
import { appendRotating } from '../system/log';
import { newOwnerName } from '../system/owner';
import { type Bus, EngineEvent, type Listener } from './events';

const Line = z.object({ from: z.string(), event: EngineEvent });

/** Processes hear each other through one file that all append to and listeners follow. */
export function openBus(file: string): Bus {
  const self = newOwnerName();
  const listeners = new Set<Listener>();
  let stopFollowing: (() => void) | undefined;

  const announce: Listener = (event) => {
    for (const listener of [...listeners]) listener(event);
  };
  const hear = (text: string) => {
    for (const { from, event } of parseLines(text, Line)) if (from !== self) announce(event);
  };

  return {
    announce,
    publish(event) {
      appendRotating(file, JSON.stringify({ from: self, event }));
      announce(event);
    },
    subscribe(listener) {
      listeners.add(listener);
      try {
        stopFollowing ??= tail(file, hear);
      } catch {
        // In a read-only home this process still hears itself, and waits also poll.
      }
      return () => {
        if (!listeners.delete(listener) || listeners.size > 0) return;
        stopFollowing?.();
        stopFollowing = undefined;
      };
    },
  };
}

/** Follows a rotating file from its present end, giving `onLines` whole lines only. Returns the stop. */
export function tail(file: string, onLines: (text: string) => void): () => void {
  makeFolder(path.dirname(file));
  const open = () => openSync(file, 'a+', 0o600);
  let fd = open();
  let partial = Buffer.alloc(0);
  // Node has no seek, and the file is at most a megabyte.
  readSync(fd, Buffer.alloc(fstatSync(fd).size));

  function drain() {
    const bytes = Buffer.concat([partial, readFileSync(fd)]);
    const end = bytes.lastIndexOf('\n') + 1;
    partial = bytes.subarray(end);
    if (end > 0) onLines(bytes.toString('utf8', 0, end));
  }

  let stopped = false;
  // The real path, since a short Windows one (`RUNNER~1`) can bring libuv down.
  const watcher = watch(realpathSync.native(path.dirname(file)), { persistent: false }, () => {
    const current = statSync(file, { throwIfNoEntry: false });
    drain();
    if (stopped || !current || current.ino === fstatSync(fd).ino) return;
    closeSync(fd);
    fd = open();
    drain();
  }).on('error', () => watcher.close());

  return () => {
    stopped = true;
    watcher.close();
    closeSync(fd);
  };
}
