import * as z from 'zod';
import { waitForNext } from '../../daemon/next';
import { receive, Received } from '../../daemon/receive';
import { Checked, verify } from '../../history/verify';
import { quarantineByHand, release } from '../../inbox/quarantine';
import { Transfer } from '../../store/transfer';
import { ById, operation, Seconds } from '../operation';

export const receivingOperations = {
  receive: operation({
    summary: 'Collects from Taildrop and the watched folders once, sends due acks and retries the outbox.',
    input: z.strictObject({
      maxUnread: z.int().nonnegative().optional().describe('List only this many of the unread'),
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
  release: operation({
    summary: 'Verifies a quarantined envelope again, and admits it only if it passes.',
    input: ById,
    output: Transfer,
    run: release,
  }),
};
