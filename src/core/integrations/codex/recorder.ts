import type { Engine } from '../../engine';
import { type CodexItem, isOpen } from '../../store/codex-item';
import type { TransferRecord } from '../../store/record';
import { unlessMissing } from '../../system/files';
import { closeItem, save, type Saved } from './conversation';

const STREAM_EVERY_MS = 50;

/**
 * Keeps a turn's items, and tells of them. This process hears each one as it streams. Other processes hear only that
 * the saved conversation changed, so its words never go into the file that carries events between them.
 */
export function openRecorder({ bus }: Engine, record: TransferRecord, saved: Saved) {
  const { transferId } = record;
  const untold = new Map<string, CodexItem>();
  let timer: NodeJS.Timeout | undefined;

  function tell() {
    clearTimeout(timer);
    timer = undefined;
    const items = [...untold.values()];
    untold.clear();
    for (const item of items) bus.announce({ type: 'codex', transferId, item });
  }

  function store() {
    // The person may delete the transfer while Codex is at work.
    unlessMissing(() => save(record, saved));
    bus.publish({ type: 'codex', transferId });
  }

  function put(item: CodexItem) {
    const index = saved.items.findLastIndex(({ id }) => id === item.id);
    saved.items[index < 0 ? saved.items.length : index] = item;
    untold.set(item.id, item);
    if (item.kind === 'message' && isOpen(item)) {
      timer ??= setTimeout(tell, STREAM_EVERY_MS);
    } else {
      tell();
      store();
    }
  }

  return { put, store, closeOpenItems: () => saved.items.filter(isOpen).map(closeItem).forEach(put) };
}
