import * as z from 'zod';
import { readManifest, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { keepForProjects } from '../workcopy/keep';

/* Before transfers go, the files that a project or another stored transfer still needs are copied out of them. */

export const StillNeeded = z
  .object({ bytes: z.number(), projects: z.array(z.string()) })
  .describe('What is kept of them, since these projects or other stored transfers need it');
export type StillNeeded = z.infer<typeof StillNeeded>;

export function addStillNeeded(a: StillNeeded | undefined, b: StillNeeded | undefined): StillNeeded | undefined {
  return a && b ? { bytes: a.bytes + b.bytes, projects: [...new Set([...a.projects, ...b.projects])] } : (a ?? b);
}

/** `failures` has, by ref, each transfer that must not go, since what is needed of it could not be kept. */
export async function keepWhatIsNeeded(
  store: Store,
  records: TransferRecord[],
  how: { dryRun?: boolean; signal?: AbortSignal },
): Promise<{ stillNeeded?: StillNeeded; failures: Map<string, unknown> }> {
  const failures = new Map<string, unknown>();
  let stillNeeded: StillNeeded | undefined;
  const keep = async (some: TransferRecord[]) => {
    const { keptBytes: bytes, projects } = await keepForProjects(store, some, how);
    if (bytes > 0) stillNeeded = addStillNeeded(stillNeeded, { bytes, projects });
  };
  try {
    if (records.length > 0) await keep(records);
  } catch {
    // On a full disk, one that needs room must not stop those that would free some. Each must stand without the others.
    const going: TransferRecord[] = [];
    for (const record of records) {
      const isOfProject = readManifest(record)?.project !== undefined;
      if (!isOfProject) continue;
      await keep([...going, record]).then(
        () => going.push(record),
        (error: unknown) => failures.set(record.ref, error),
      );
    }
  }
  return { stillNeeded, failures };
}
