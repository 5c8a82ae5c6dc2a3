import path from 'node:path';
import type { Side } from '../e2e/support/waybill';
import { type Benchmark, race, run, timesThatOf, waybill } from './measure';
import { crowd, pairedSides } from './samples';

export const history: Benchmark = async (report, later) => {
  const empty = await pairedSides(later);
  const full = await pairedSides(later);
  const unread = await pairedSides(later);
  await crowd(full.codex, full.hermes, { transfers: 10_000, read: true });
  await crowd(unread.codex, unread.hermes, { transfers: 10_000, read: false });

  async function compare(work: string, crowded: Side, args: string[]) {
    const times = await race(15, {
      empty: { work: () => waybill(empty.hermes, ...args) },
      crowded: { work: () => waybill(crowded, ...args) },
    });
    report(timesThatOf(work, times.crowded, ['empty', times.empty]));
  }
  const among = 'among 10,000 transfers and 20,000 downloads';
  await compare(`\`list\` ${among}`, full.hermes, ['list']);
  await compare(`\`receive\` ${among}`, full.hermes, ['receive']);
  await compare('The same, if all 10,000 are unread', unread.hermes, ['receive']);
  await compare('The same with `--json`, which lists them all', unread.hermes, ['receive', '--json']);
  await compare(`\`status\` ${among}`, full.hermes, ['status']);
  await compare(`\`send\` ${among}`, full.hermes, ['send', '--note', 'memo']);

  const once = await race(1, {
    prune: { work: () => waybill(full.hermes, 'prune', '--keep', '0') },
    remove: { work: () => run(['rm', '-r', path.join(unread.hermes.home, 'inbox')]) },
  });
  report(timesThatOf('`prune` of 10,000 transfers', once.prune, ['`rm -r`', once.remove]));
};
