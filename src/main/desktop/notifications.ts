import { Notification } from 'electron';
import { builtFile } from '../places';
import { coalesce } from '../status/coalesce';
import { wording } from '../status/language';
import { status } from '../status/status';
import { showInbox } from '../windows/inbox';
import { showToast, withdrawToast } from '../windows/toast';
import { onWorkerEvent, call } from '../worker/owner';
import { type News, newsIn, type Notice, noticeOf, summaryOf } from './news';

/** News that follows other news within this time joins it, in one notification that replaces the last. */
const BURST_MS = 3000;

let burst: { news: News[]; lastAt: number; shown?: { close: () => void } } = { news: [], lastAt: 0 };
/** A notification that is garbage-collected no longer reports its click, and Windows keeps them long after `close`. */
let clickable: { notification: Notification; route: Notice['route']; staysUp: boolean }[] = [];

export function notifyOfNews(): void {
  onWorkerEvent((event) => {
    const settings = status.getState().setup?.settings;
    const news = newsIn(event, settings?.collectPlain);
    if (news && settings?.notifications !== false) announce(news);
    const isRead =
      event.type === 'transfer' && event.events.some((entry) => entry.event === 'read' || entry.event === 'seen');
    if (isRead || event.type === 'removed') withdraw(event.transferId);
  });
}

/** A transfer that has been read or deleted is no longer news. */
function withdraw(transferId: string) {
  for (const { notification, route, staysUp } of clickable)
    if (!staysUp && route.to === 'card' && route.id === transferId) notification.close();
}

function announce(news: News): void {
  if (Date.now() - burst.lastAt > BURST_MS) burst = { news: [], lastAt: 0 };
  burst.news.push(news);
  burst.lastAt = Date.now();
  showBurst();
}

const showBurst = coalesce(async () => {
  const current = burst;
  const [first, ...others] = current.news;
  if (!first) return;
  const id = first.kind === 'arrived' && others.length === 0 ? first.id : undefined;
  const transfer = id ? await call('details', { id }).catch(() => undefined) : undefined;
  current.shown?.close();
  current.shown = notify(others.length > 0 ? summaryOf(wording(), current.news) : noticeOf(wording(), first, transfer));
}, 1000);

/** Linux's notification servers read the body as markup. */
const asText = (body: string) =>
  process.platform === 'linux' ? body.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;') : body;

export function notify(notice: Notice, { staysUp = false } = {}): { close: () => void } {
  const withdrawFallback = () => withdrawToast(notice);
  if (!Notification.isSupported()) {
    showToast(notice, staysUp);
    return { close: withdrawFallback };
  }
  const icon = process.platform === 'darwin' ? undefined : builtFile('icons', 'app.png');
  const notification = new Notification({
    title: notice.title,
    body: asText(notice.body),
    icon,
    timeoutType: staysUp ? 'never' : 'default',
  });
  clickable = [{ notification, route: notice.route, staysUp }, ...clickable.slice(0, 50)];
  notification.on('click', () => showInbox(notice.route));
  notification.on('failed', () => showToast(notice, staysUp));

  notification.show();
  return {
    close() {
      notification.close();
      withdrawFallback();
    },
  };
}
