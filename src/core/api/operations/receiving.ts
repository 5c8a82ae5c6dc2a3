import * as z from 'zod';
import { rerun } from '../../daemon/job-queues';
import { waitForNext } from '../../daemon/next';
import { receive, Received } from '../../daemon/receive';
import { Checked, verify } from '../../history/verify';
import { collectPlain, scanSources } from '../../inbox/collect';
import { quarantineByHand, release } from '../../inbox/quarantine';
import { setFate } from '../../inbox/sightings';
import { describeTransfer, Transfer } from '../../store/transfer';
import { misuse, Problem } from '../../system/errors';
import { ById, operation, Seconds } from '../operation';

const Locations = z.strictObject({
  locations: z.array(z.string()).min(1).describe('As `receive` lists them in `plain`'),
});

export const receivingOperations = {
  receive: operation({
    summary: 'Collects from Taildrop and the watched folders once, sends due acks and retries the outbox.',
    input: z.strictObject({
      maxUnread: z.int().nonnegative().optional().describe('List only this many of the unread'),
      plain: z.boolean().optional().describe('Take in every plain file too'),
    }),
    output: Received,
    run: receive,
  }),
  next: operation({
    summary: 'Collects until a transfer arrives, and gives it. It marks nothing read.',
    input: z.strictObject({
      from: z.string().optional().describe('Only from this peer'),
      timeoutSeconds: Seconds.optional(),
    }),
    output: Transfer,
    run: waitForNext,
  }),
  takePlain: operation({
    summary: 'Takes in these plain files. Those that came together become one transfer.',
    input: Locations,
    output: z.object({ transfers: z.array(Transfer), problems: z.array(Problem) }),
    async run(engine, { locations }) {
      const { stored, problems } = await collectPlain(engine, ({ location }) => locations.includes(location));
      const transfers = stored.flatMap((one) => ('record' in one ? describeTransfer(engine.store(), one.record) : []));
      if (transfers.length + problems.length > 0) return { transfers, problems };
      engine.bus.publish({ type: 'rescan' });
      throw misuse('plain-gone', 'That is no longer waiting there.', { fix: 'See `waybill receive`.' });
    },
  }),
  dismissPlain: operation({
    summary: 'Leaves these plain files where they are, and stops showing their card.',
    input: Locations,
    output: z.object({ dismissed: z.number() }),
    async run(engine, { locations }) {
      const waiting = (await scanSources(engine)).plain.flatMap(({ files }) => files);
      const chosen = waiting.filter(({ location }) => locations.includes(location));
      for (const file of chosen) setFate(file, 'dismissed');
      engine.bus.publish({ type: 'rescan' });
      return { dismissed: chosen.length };
    },
  }),
  verify: operation({
    summary: 'Checks an envelope file as `receive` would, or a stored transfer and its payload again. Changes no file.',
    input: z.union([ById, z.strictObject({ file: z.string().min(1) })]),
    output: Checked,
    run: verify,
  }),
  quarantine: operation({
    summary: 'Moves a received transfer to quarantine, and removes its unpacked files.',
    input: ById,
    output: Transfer,
    run: quarantineByHand,
  }),
  rerun: operation({
    summary: 'Runs the sender’s arrival rule or automatic review for a received transfer again. Returns when it ends.',
    input: ById,
    output: Transfer,
    run: rerun,
  }),
  release: operation({
    summary: 'Verifies a quarantined envelope again, and admits it only if it passes.',
    input: ById,
    output: Transfer,
    run: release,
  }),
};
