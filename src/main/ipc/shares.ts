import * as z from 'zod';
import { hasCode } from '../../core/system/errors';
import { printableLine } from '../../core/text/printable';
import { confirmInDialog } from '../desktop/confirm';
import { pickFolder } from '../files/pick';
import { log } from '../places';
import { wording } from '../status/language';
import { call, onWorkerEvent } from '../worker/owner';
import { operation, request } from './request';

/** How long a peer has to answer before the sheet says that it hasn't. A request for files stands after that. */
const PATIENCE_SECONDS = { listing: 20, files: 120 };

const Named = z.strictObject({ name: z.string() });
/** A path within what the peer shares, and none on this disk. */
const SharedPath = z.strictObject({ from: z.string(), path: z.string() });

async function shareFolder({ name }: { name: string }): Promise<void> {
  const dir = await pickFolder('setup');
  if (!dir) return;
  const t = wording();
  const details = [printableLine(dir), t('shares.confirmDetail')];
  if (await confirmInDialog(t('shares.confirm', { peer: name }), details, t('shares.allow')))
    await call('share', { name, dir });
}

async function dropIfLateListing(ref: string) {
  const { answer, rootCount, inReplyTo } = await call('details', { id: ref });
  if (!answer || rootCount > 0 || !inReplyTo) return;
  const { refs } = await call('wholeCards', { refs: [`outbox/${inReplyTo}`] });
  if (refs.length === 0) await call('deleteMany', { ids: [ref] });
}

/** A listing that comes after the sheet has stopped waiting would stay in the list as a row with nothing in it. */
export function dropLateListings(): void {
  onWorkerEvent((event) => {
    if (event.type !== 'transfer') return;
    // Only a request for files and a listing arrive as seen.
    if (!['unpacked', 'seen'].every((name) => event.events.some((entry) => entry.event === name))) return;
    dropIfLateListing(event.ref).catch((error: unknown) => hasCode(error, 'unknown-id') || log(String(error)));
  });
}

export const shareRequests = {
  listShared: request(SharedPath.extend({ cursor: z.string().optional() }), (input) =>
    call('listShared', { ...input, timeoutSeconds: PATIENCE_SECONDS.listing }),
  ),
  getShared: request(SharedPath, async (input) => {
    const { transferId } = await call('get', { ...input, timeoutSeconds: PATIENCE_SECONDS.files });
    return { id: transferId };
  }),
  sharesWith: operation('share', 'name'),
  shareFolder: request(Named, shareFolder),
  stopSharing: request(Named.extend({ as: z.string() }), (input) => call('share', { ...input, off: true })),
};
