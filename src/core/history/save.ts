import { lstatSync } from 'node:fs';
import path from 'node:path';
import type { Call } from '../api/operation';
import type { Engine } from '../engine';
import { findRecord } from '../store/find';
import { markDownloaded, unpackAfresh } from '../store/payload';
import { describeTransfer } from '../store/transfer';
import { fullPath, makeDestination, move, namesIn, removeTree, requireSpace } from '../system/files';
import { newOwnerName, sweepAbandoned } from '../system/owner';

/** Not hidden, so that what a killed save leaves can be seen. The next save there removes it. */
const STAGING = '.waybill-saving';

/** `name`, or `name (1)` and so on, as a browser would. */
export function freeName(dir: string, name: string): string {
  const { name: stem, ext } = path.parse(name);
  for (let copy = 0; ; copy++) {
    const candidate = path.join(dir, copy ? `${stem} (${copy})${ext}` : name);
    if (!lstatSync(candidate, { throwIfNoEntry: false })) return candidate;
  }
}

export async function save(engine: Engine, input: { id: string; dir: string }, call: Call) {
  const record = findRecord(engine.store(), input.id, 'inbox');
  const { identity, totalBytes } = describeTransfer(engine.store(), record);
  const dir = fullPath(input.dir);
  makeDestination(dir);
  sweepAbandoned(dir, STAGING);
  requireSpace(dir, totalBytes);
  // Unpacked beside its destination, so that nothing takes a real name until every byte has been checked.
  const staging = path.join(dir, newOwnerName() + STAGING);
  try {
    await unpackAfresh(record, { dir: staging, executables: identity === 'proven' }, call.signal);
    await markDownloaded(staging, engine.log);
    const saved: string[] = [];
    for (const name of namesIn(staging)) {
      const target = freeName(dir, name);
      await move(path.join(staging, name), target);
      saved.push(target);
    }
    return { transferId: record.transferId, saved };
  } finally {
    await removeTree(staging);
  }
}
