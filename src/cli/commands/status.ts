import type { Command } from 'commander';
import type { Status } from '../../core/api/status';
import type { Transfer } from '../../core/store/transfer';
import { counted, formatBytes, partyName, isOverdue, shortId } from '../../core/text/format';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { titleOf } from '../render/transfer';
import type { Session } from '../session';

export const FIRST_STEPS = `  waybill try                               a round trip on this machine alone
  waybill init --name codex                 on each machine, with its own name
  waybill peer add hermes --node server     on each machine, naming the other
  waybill send plan.md images/ --note "For the post"`;

const SCREEN = { rows: 23, columns: 80 };

type Standing = Status & { setUp: true };

/** A heading with rows under it. When the screen is short of room it is rows that go, and the heading has the count. */
interface Section {
  heading: string;
  rows: string[][];
}

function peerRow({ name, node, via, online, paired }: Standing['peers'][number]): string[] {
  const presence = online === undefined ? 'unknown' : online ? 'online' : 'offline';
  const remark = via === 'plain' ? 'plain files' : paired ? '' : 'not paired yet';
  return [name, presence, via === 'folder' ? 'through a folder' : `on ${node}`, remark];
}

const transferRow = (transfer: Transfer, ...more: string[]) => [
  shortId(transfer.transferId),
  `${transfer.direction === 'in' ? 'from' : 'to'} ${transfer.peer}`,
  ...more,
  titleOf(transfer),
];

function sectionsOf({ peers, unread, queued, unconfirmed, running, repliesWaiting }: Standing): Section[] {
  const online = peers.filter((peer) => peer.online).length;
  const sections: [count: number, heading: string, rows: string[][]][] = [
    [peers.length, `${counted(peers.length, 'peer')}, ${online} online`, peers.map(peerRow)],
    [unread.count, `${unread.count} unread: waybill read ID`, unread.newest.map((one) => transferRow(one))],
    [queued.count, `${queued.count} queued`, queued.newest.map((one) => transferRow(one))],
    [
      unconfirmed.count,
      `${unconfirmed.count} handed off, and not confirmed yet`,
      unconfirmed.newest.map((one) => transferRow(one)),
    ],
    [
      running.count,
      `${running.count} running`,
      running.newest.map((one) => transferRow(one, isOverdue(one.run) ? 'overdue' : (one.run?.state ?? ''))),
    ],
    [
      repliesWaiting.length,
      `${counted(repliesWaiting.length, 'folder')} with changes waiting: waybill diff ID, waybill apply ID`,
      repliesWaiting.map(({ dir, transferIds }) => [shortId(transferIds.at(-1) ?? ''), dir]),
    ],
  ];
  return sections.flatMap(([count, heading, rows]) => (count > 0 ? { heading, rows } : []));
}

const heightOf = (text: string) =>
  text.split('\n').reduce((sum, line) => sum + Math.ceil((line.length || 1) / SCREEN.columns), 0);

const cut = (line: string) => line.replace(new RegExp(`^(.{${SCREEN.columns - 2}}).{2,}$`, 'gmu'), '$1…');

function problemsText({ problems, requests }: Standing): string {
  const [first, ...more] = [...problems, ...requests];
  const where = problems.length > 1 ? '`waybill doctor`' : '`waybill peer list`';
  return lines(first && problemText(first), more.length > 0 && `And ${more.length} more: see ${where}.`);
}

export function statusText(status: Status): string {
  if (!status.setUp)
    return lines('Waybill is not set up here yet. Start with:', FIRST_STEPS, '`waybill --help` lists every command.');
  const { self, peers, unread, queued, running, quarantined, watcherRunning, store } = status;
  const head = lines(
    `This is ${partyName(self)}.`,
    watcherRunning
      ? 'Waybill is watching for arrivals.'
      : 'Nothing is watching: run `waybill receive`, `waybill watch` or the app.',
  );
  const foot = lines(
    peers.length === 0 && 'No peers yet. Add one with `waybill peer add NAME --node NODE`.',
    unread.count + queued.count + running.count === 0 && 'Nothing is unread, queued or running.',
    quarantined > 0 && `${quarantined} in quarantine: waybill list --quarantine`,
    `Stored: ${counted(store.transfers, 'transfer')}, ${formatBytes(store.bytes)}. \`waybill --help\` lists the commands.`,
    problemsText(status),
  );
  const sections = sectionsOf(status);
  const draw = (most: number) =>
    lines(head, ...sections.map(({ heading, rows }) => lines(heading, cut(table(rows.slice(0, most), '  ')))), foot);
  let most = SCREEN.rows;
  while (most > 1 && heightOf(draw(most)) > SCREEN.rows) most--;
  return draw(most);
}

export function addStatusCommand(program: Command, session: Session): void {
  program
    .command('status')
    .description('how things stand: peers, unread, queued and running (also `waybill` alone)')
    .action(async () => {
      const status = await session.call('status', {});
      session.print(status, statusText(status));
    });
}
