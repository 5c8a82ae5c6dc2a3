import { app } from 'electron';
import { wording } from '../status/language';
import { report, status } from '../status/status';
import { inboxWindow } from '../windows/inbox';
import { onWorkerEvent } from '../worker/owner';
import { notify } from './notifications';

/** What Codex is waiting to be allowed, by transfer and item. */
const asking = new Map<string, { transferId: string; notice?: { close: () => void } }>();

const isAtWindow = () => !!inboxWindow()?.isFocused();

function tellOfCodex(news: 'asking' | 'ended' | 'failed', id: string) {
  const t = wording();
  const notice = { title: t(`news.codex.${news}`), body: t('news.codex.open'), route: { to: 'card', id } } as const;
  return notify(notice, { staysUp: news === 'asking' });
}

function tellOfApprovals() {
  if (isAtWindow()) return;
  for (const approval of asking.values()) approval.notice ??= tellOfCodex('asking', approval.transferId);
}

/** The window shows them itself. Those that the person leaves unanswered there are announced afresh. */
function withdrawAtWindow() {
  if (!isAtWindow()) return;
  for (const approval of asking.values()) {
    approval.notice?.close();
    approval.notice = undefined;
  }
}

function settle(key: string) {
  asking.get(key)?.notice?.close();
  asking.delete(key);
}

/**
 * Codex does nothing until an approval is answered, and only the window can answer. So each stays in the tray and the
 * window until then, and is announced whenever the person is away from the window, even with notifications off.
 */
export function announceApprovals(): void {
  onWorkerEvent((event) => {
    if (event.type === 'restarted') [...asking.keys()].forEach(settle);
    else if (event.type === 'codex' && event.item) {
      const { transferId, item } = event;
      const key = `${transferId} ${item.id}`;
      if (item.status !== 'asking') settle(key);
      else if (!asking.has(key)) asking.set(key, { transferId });
    } else return;
    report({ approvals: [...new Set([...asking.values()].map(({ transferId }) => transferId))] });
    tellOfApprovals();
  });
  app.on('browser-window-focus', withdrawAtWindow);
  app.on('browser-window-blur', () => setImmediate(tellOfApprovals));
  app.on('browser-window-created', (_event, window) => window.once('closed', () => setImmediate(tellOfApprovals)));
}

/** Codex's answer, or its failure, waits for the person too. */
export function announceEndOfTurn(transferId: string, how: 'ended' | 'failed'): void {
  if (!isAtWindow() && status.getState().setup?.settings.notifications !== false) tellOfCodex(how, transferId);
}
