import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { Received } from '../../core/daemon/receive';
import { startWatching } from '../../core/daemon/watch';
import { loadAdmitted, parseRef } from '../../core/store/record';
import type { Store } from '../../core/store/store';
import { counted, shortId } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { narrate } from '../render/event';
import { lines } from '../render/layout';
import { unseenFilesText } from '../render/plain';
import { problemText } from '../render/problem';
import { arrivalText, editsText, localTime, standing, transferTable, waitingText } from '../render/transfer';
import type { Ending, Session } from '../session';

const UNREAD_SHOWN = 20;

function duplicateText(store: Store, transferId: string): string {
  const id = shortId(transferId);
  const area = loadAdmitted(store, transferId)?.area;
  if (area === 'deleted')
    return `${id} came again and was dropped, since it was deleted here. A new send would be kept.`;
  if (area === 'quarantine') return `${id} came again, and is in quarantine. \`waybill release ${id}\` admits it.`;
  return `${id} came again, and is already here.`;
}

function receivedText(store: Store, report: Received, news: string[]): string {
  const { received, quarantined, duplicates, pending, unread, unreadCount, recent, requests, problems } = report;
  const others = unread.filter(({ ref }) => !received.some((transfer) => transfer.ref === ref));
  const happenings = lines(
    ...news,
    ...received.map(arrivalText),
    ...quarantined.map(
      ({ transferId, reason, detail }) => `Quarantined ${shortId(transferId)} (${reason}): ${printableLine(detail)}`,
    ),
    ...duplicates.map((id) => duplicateText(store, id)),
    ...pending.map((file) => `Still arriving: ${file}`),
    waitingText(report.plain),
    others.length > 0 &&
      lines(
        received.length > 0 ? `Also unread, of ${unreadCount} in all:` : `${counted(unreadCount, 'transfer')} unread:`,
        transferTable(others),
      ),
  );
  const quiet =
    recent.length > 0
      ? lines('Nothing new, and nothing unread. Last arrivals:', transferTable(recent.slice(0, 3)))
      : 'Nothing has arrived.';
  // After a hindrance, something may well have arrived.
  return lines(happenings || (endingOf(report) === 'done' && quiet), ...[...requests, ...problems].map(problemText));
}

/** An envelope for another name is reported, but it is no failure of this run. */
function endingOf({ quarantined, problems }: Received): Ending {
  const hindrances = problems.filter(({ code }) => code !== 'misaddressed');
  if (quarantined.length > 0) return 'refused';
  if (hindrances.length === 0) return 'done';
  return hindrances.every(({ temporary }) => temporary) ? 'notYet' : 'misuse';
}

/** With no watcher to leave it to, a large upload gets a process that outlives this one. */
function retryInBackground(env: NodeJS.ProcessEnv): void {
  spawn(process.execPath, [process.argv[1] ?? '', 'retry'], {
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    stdio: 'ignore',
    windowsHide: true,
  }).unref();
}

const passedText = (identity = 'claimed') =>
  identity === 'unknown'
    ? 'Unchanged since it was taken in. It came with no manifest, so nothing more can be checked.'
    : `Every check passed. The sender is ${identity}.`;

export function addReceiveCommands(program: Command, session: Session): void {
  program
    .command('receive')
    .description('collect from Taildrop and the watched folders once, send due acks, retry the outbox')
    .option('--plain', 'also take in files that came with no envelope, as from a phone')
    .action(async ({ plain }: { plain?: boolean }) => {
      const { engine, json } = session;
      // Pairing and acks leave no arrival to report. The last word on each transfer is enough.
      const news = new Map<string, string>();
      const unsubscribe = engine.bus.subscribe((event) => {
        const about =
          event.type === 'paired' ? event.peer : event.type === 'transfer' && event.direction === 'out' && event.ref;
        const text = about && !json && narrate(engine, event).text;
        if (about && text) news.set(about, text);
      });
      const retryLater = () => news.set('large', 'A large send that was queued is going out in the background.');
      const input = { plain, maxUnread: json ? undefined : UNREAD_SHOWN };
      const report = await session.call('receive', input, { retryLater }).finally(unsubscribe);
      if (news.has('large')) retryInBackground(engine.env);
      if (plain && !report.received.some((transfer) => transfer.plain))
        news.set('plain', unseenFilesText(engine.settings.read()));
      session.print(report, receivedText(engine.store(), report, [...news.values()]), endingOf(report));
    });

  program
    .command('retry')
    .description('try every queued send now, and wait for the uploads')
    .action(async () => {
      const result = await session.call('retry', {});
      const stillQueued = result.waiting.length > 0 && lines('Still queued:', transferTable(result.waiting));
      session.print(result, stillQueued || 'Nothing is left in the queue.', stillQueued ? 'notYet' : 'done');
    });

  program
    .command('watch')
    .description('do what `receive` does continuously, printing a line per event')
    .action(async () => {
      const { engine, signal } = session;
      const { name } = engine.settings.read();
      const unsubscribe = engine.bus.subscribe((event) => {
        const { value, text } = narrate(engine, event);
        session.print(value, text && `${localTime(new Date().toISOString())}  ${text}`);
      });
      const watcher = startWatching(engine);
      session.print({ type: 'watching', name }, `Watching for ${name}. Ctrl-C stops.`);
      if (!signal.aborted) await once(signal, 'abort');
      await watcher.stop();
      unsubscribe();
    });

  program
    .command('verify')
    .description('check an envelope as `receive` would, or a stored transfer and its files again')
    .argument('<zip-or-id>')
    .action(async (target: string) => {
      const isFile = /\.zip$/i.test(target) || (/[^0-9a-f-]/i.test(target) && existsSync(target) && !parseRef(target));
      const checked = await session.call('verify', isFile ? { file: target } : { id: target });
      const { ok, identity, reason = '', detail = '' } = checked;
      const isOurs = ok && !isFile && (await session.call('show', { id: target })).direction === 'out';
      const passed = isOurs ? 'The copy kept here is intact. That says nothing of what arrived.' : passedText(identity);
      session.print(checked, ok ? passed : `Failed (${reason}): ${printableLine(detail)}`, ok ? 'done' : 'refused');
    });

  program
    .command('quarantine <id>')
    .description('move a received transfer to quarantine, and remove its unpacked files')
    .action(async (id: string) => {
      const transfer = await session.call('quarantine', { id });
      session.print(transfer, lines(`${shortId(transfer.transferId)}: ${standing(transfer)}`, editsText(transfer)));
    });

  program
    .command('release <id>')
    .description('verify a quarantined envelope again, and admit it only if it passes')
    .action(async (id: string) => {
      const transfer = await session.call('release', { id });
      session.print(transfer, lines(arrivalText(transfer), editsText(transfer)));
    });
}
