import * as z from 'zod';
import type { Engine } from '../engine';
import { addToCatalog, catalogRow } from '../store/catalog';
import { findRecord } from '../store/find';
import { isUnread } from '../store/state';
import { type Store, withIncoming } from '../store/store';
import { addEvents } from '../store/write';

/* Marking transfers read or unread on this side alone. Their senders are told nothing. */

export const Marked = z.object({ transferIds: z.array(z.string()).describe('Those that were not so already') });

async function setUnread(store: Store, ids: string[], unread: boolean): Promise<z.infer<typeof Marked>> {
  // All are found first, so that a mistyped ID changes none.
  const found = ids.map((id) => findRecord(store, id, 'inbox'));
  const transferIds: string[] = [];
  for (const before of found) {
    const { transferId } = before;
    if (isUnread(before.events) === unread) continue;
    await withIncoming(store, transferId, () => {
      const record = findRecord(store, transferId, 'inbox');
      if (isUnread(record.events) === unread) return;
      const row = { ...catalogRow(store, record), read: !unread };
      // After a crash the catalog may call a read transfer unread, which a listing corrects, but never the reverse.
      if (unread) addToCatalog(store, [row]);
      addEvents(store, record, { event: unread ? 'markedUnread' : 'seen' });
      if (!unread) addToCatalog(store, [row]);
      transferIds.push(transferId);
    });
  }
  return { transferIds };
}

export const markUnread = (engine: Pick<Engine, 'store'>, { ids }: { ids: string[] }) =>
  setUnread(engine.store(), ids, true);

export const markSeen = (engine: Pick<Engine, 'store'>, { ids }: { ids: string[] }) =>
  setUnread(engine.store(), ids, false);
