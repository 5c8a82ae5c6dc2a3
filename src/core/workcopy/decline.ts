import type { Engine } from '../engine';
import { findRecord } from '../store/find';
import { type Call, isByPerson } from '../system/call';
import { misuse } from '../system/errors';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { commonAncestors } from './ancestry';
import { withByteFinder } from './byte-finder';
import { compare, holdsVersion } from './compare';
import { openCopy, registerCopy, withFolder, writeState } from './copy';
import { folderFor } from './destination-of';
import { notProven, openIncoming } from './incoming';
import { logStep, newStep, writePart } from './journal';
import { headsWith, isOfProject, receivedAt } from './next-state';
import { rollBackKilled } from './undo';

/** Adds a version to a folder's heads and changes no file, so later replies don't bring its changes. */
export function decline(engine: Engine, request: { id: string; dir?: string }, call: Call) {
  const store = engine.store();
  const record = findRecord(store, request.id, 'inbox');
  const dir = folderFor(store, record, request.dir);
  return withFolder(store, dir, call, async (): Promise<{ dir: string; alreadyApplied?: boolean }> => {
    const incoming = openIncoming(store, record);
    const { history, version } = incoming;
    if (!isByPerson(call) && !incoming.isTrusted) throw notProven(record.transferId, record.peer);
    await rollBackKilled(store, dir);
    const opened = openCopy(store, dir);
    const { state } = opened;
    // The next send would otherwise replace the peer's whole project with an unrelated folder.
    if (version === undefined || commonAncestors(history.graph, state.heads, [version]).length === 0) {
      const params = { id: shortId(record.transferId), folder: printableLine(dir) };
      throw misuse(
        'no-working-copy',
        `${params.id} shares no history with ${params.folder}, so it cannot be declined.`,
        {
          fix: 'Just leave it unapplied.',
          params,
        },
      );
    }
    if (holdsVersion(history, opened, version)) return { dir, alreadyApplied: true };

    const copy = registerCopy(opened);
    const search = { ...incoming, versions: [...state.heads, version], signal: call.signal };
    const comparison = await withByteFinder(history, search, (finder) =>
      compare(engine, { incoming, copy, finder }, {}, call),
    );
    const step = newStep(copy, { kind: 'declined', transferId: record.transferId });
    const news = receivedAt(comparison, [...comparison.results.keys()]);
    writePart(step, 'before', { state });
    logStep(step, 'writing');
    writeState(copy, {
      ...state,
      heads: headsWith(incoming, state.heads),
      isProject: state.isProject || isOfProject(incoming),
      received: comparison.received.extend(copy, { id: step.id, sentAt: incoming.manifest.createdAt }, news),
      lastStep: step.id,
      at: new Date().toISOString(),
    });
    logStep(step, 'done');
    return { dir };
  });
}
