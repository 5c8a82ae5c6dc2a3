import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { folderKey, knownFolders } from '../selection/folders';
import { peerWithId } from '../settings/schema';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { fullPath, namesIn, removeSync, removeTree } from '../system/files';
import { realPath } from '../system/links';
import { printableLine } from '../text/printable';
import { historyOf } from './ancestry';
import { learnArrivals } from './arrivals';
import { allCopies, copyHome, stateFile, withFolder } from './copy';
import { History, refOf } from './history';
import { displacesWork, readEdits, replacedDir, stepsOf } from './journal';
import { bytesUnder, keptBytesByProject, sweepProjects } from './keep';

export const ProjectRow = z.object({
  dir: z.string().describe('Where it was last seen'),
  name: z.string(),
  exists: z.boolean(),
  peers: z.array(z.string()),
  bytes: z.number().describe('What the store keeps for it, beside its transfers'),
  lastAt: z.string().optional().describe('When it was last sent or applied to'),
  waiting: z
    .array(z.string())
    .describe('The received transfers that it has neither applied nor declined, oldest first'),
});
export type ProjectRow = z.infer<typeof ProjectRow>;

/** The most recently used first. */
export function listProjects(engine: Engine): { projects: ProjectRow[] } {
  const store = engine.store();
  learnArrivals(engine);
  const history = new History(store);
  const kept = keptBytesByProject(history);
  const projects = allCopies(store).flatMap(({ dir, key, isPresent, state }) => {
    if (state.isInTransit) return [];
    const own = historyOf(history.graph, state.heads);
    const related = history.descendantsOf(own);
    const shared = history.exchanges.filter(({ version }) => related.has(version));
    const waiting = shared.filter(
      (one) => one.direction === 'in' && !own.has(one.version) && existsSync(path.join(store.root, refOf(one))),
    );
    if (!state.isProject && !waiting.some(({ start }) => start)) return [];
    return {
      dir,
      name: path.basename(dir),
      exists: isPresent,
      peers: [...new Set(shared.flatMap(({ peerId }) => peerWithId(store.peers, peerId)?.name ?? []))],
      bytes: bytesUnder(copyHome(store, key)) + (kept.get(dir) ?? 0),
      lastAt: state.at,
      waiting: waiting.map(({ transferId }) => transferId),
    };
  });
  return { projects: projects.sort((a, b) => (b.lastAt ?? '').localeCompare(a.lastAt ?? '')) };
}

export const Forgotten = z.object({
  dir: z.string(),
  freedBytes: z.number(),
  keptIn: z.array(z.string()).describe('Where the user’s own work is that applies displaced. That is never removed'),
});

/** Drops a folder's history and undo, and those of folders that were there before it. No file in it is touched. */
export function forgetProject(engine: Engine, input: { dir: string }, call: Call): Promise<z.infer<typeof Forgotten>> {
  const store = engine.store();
  const dir = realPath(fullPath(input.dir));
  return withFolder(store, dir, call, async () => {
    const here = knownFolders(store).flatMap((folder) => (folder.dir === dir ? folder.key : []));
    const all = new Set([...here, ...(existsSync(dir) ? [folderKey(dir)] : [])]);
    const keys = [...all].filter((key) => existsSync(stateFile(store, key)));
    if (keys.length === 0) {
      const params = { folder: printableLine(dir) };
      throw misuse('no-base', `${params.folder} has no history to forget.`, {
        fix: 'See `waybill project list`.',
        params,
      });
    }
    const keptIn: string[] = [];
    let freedBytes = 0;
    for (const key of keys) {
      const home = copyHome(store, key);
      const before = bytesUnder(home);
      // An apply that was killed may have replaced files of which it has the only copy.
      const displacing = stepsOf({ store, dir: '', key }).filter(
        (step) =>
          (step.status !== 'done' || readEdits(step)?.edits.some(displacesWork)) && existsSync(replacedDir(step)),
      );
      keptIn.push(...displacing.map(replacedDir));
      removeSync(stateFile(store, key));
      const spared = new Set(displacing.flatMap(({ id }) => [id, 'steps.jsonl']));
      for (const name of namesIn(home)) if (!spared.has(name)) await removeTree(path.join(home, name));
      freedBytes += before - bytesUnder(home);
    }
    return { dir, freedBytes: freedBytes + (await sweepProjects(store)), keptIn };
  });
}
