import * as z from 'zod';
import { cancel, Cancelled, resend } from '../../daemon/cancel';
import { Goal, waitFor } from '../../daemon/wait';
import { Omitted, Verdict } from '../../envelope/manifest';
import { retryOutbox } from '../../outbox/deliver';
import { Preview, preview, PreviewRequest } from '../../outbox/preview';
import { reply } from '../../outbox/reply';
import { packOnly, send, Sent } from '../../outbox/send';
import { sendToEach, SentToEach } from '../../outbox/send-to-each';
import { Recipient } from '../../peers/choose';
import { Parcel } from '../../selection/gather';
import { Stayed } from '../../selection/stayed';
import { dueRecords } from '../../store/due';
import { isSending } from '../../store/state';
import { describeTransfer, Transfer } from '../../store/transfer';
import { ById, Id, Nothing, operation, Seconds } from '../operation';

export const sendingOperations = {
  send: operation({
    summary: 'Packs one envelope, checks it, and hands it off. If the peer is away it is queued.',
    input: Parcel.extend({ to: Recipient }),
    output: Sent,
    run: send,
  }),
  sendToEach: operation({
    summary: 'As `send`, to several peers at once, with a transfer for each. An unknown name stops them all.',
    input: Parcel.extend({ to: z.array(z.string()).min(1) }),
    output: SentToEach,
    run: sendToEach,
  }),
  preview: operation({
    summary: 'Says what `send` would pack, leave out and refuse, without packing anything.',
    input: PreviewRequest,
    output: Preview,
    run: preview,
  }),
  pack: operation({
    summary: 'Only writes the envelope, into a folder.',
    input: Parcel.omit({ changes: true }).extend({ to: Recipient, out: z.string().min(1) }),
    output: z.object({ transferId: z.string(), envelope: z.string(), omitted: z.array(Omitted), stayed: Stayed }),
    run: packOnly,
  }),
  reply: operation({
    summary:
      'Answers a received transfer, or follows up a sent one. A request for review is answered only by a reply with a verdict.',
    input: Parcel.extend({ id: Id, verdict: Verdict.optional() }),
    output: Sent,
    run: reply,
  }),
  resend: operation({
    summary: 'Sends the same bytes again, now. Possible until the peer has verified them.',
    input: ById,
    output: Sent,
    run: resend,
  }),
  retry: operation({
    summary: 'Tries every queued send now, however large, and waits for the uploads.',
    input: Nothing,
    output: z.object({ waiting: z.array(Transfer).describe('What is still queued') }),
    async run(engine) {
      await retryOutbox(engine);
      const store = engine.store();
      const waiting = dueRecords(store, ['outbox']).filter(isSending);
      return { waiting: waiting.map((record) => describeTransfer(store, record)) };
    },
  }),
  cancel: operation({
    summary:
      'Stops a send at any moment, from its `started` event on, or a rule’s run from either side. `mayArrive` says if bytes had already left.',
    input: ById,
    output: Cancelled,
    run: cancel,
  }),
  wait: operation({
    summary: 'Collects arrivals until the peer says that it has verified or read a transfer, or replies to it.',
    input: z.strictObject({ id: Id, for: Goal, timeoutSeconds: Seconds.optional() }),
    output: Transfer,
    run: waitFor,
  }),
};
