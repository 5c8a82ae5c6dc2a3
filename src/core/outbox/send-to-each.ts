import { PassThrough } from 'node:stream';
import * as z from 'zod';
import type { Engine } from '../engine';
import { choosePeer } from '../peers/choose';
import type { Call } from '../system/call';
import { ErrorKind, explain, Problem, problemOf } from '../system/errors';
import type { Parcel } from '../selection/gather';
import { dispatch, Sent } from './send';

const Recipient = z.object({ peer: z.string(), peerId: z.string() });

export const SentToEach = z.object({
  results: z.array(
    z.union([Recipient.extend({ sent: Sent }), Recipient.extend({ problem: Problem, kind: ErrorKind })]),
  ),
});
export type SentToEach = z.infer<typeof SentToEach>;

/** Sends one parcel to several peers side by side. A peer that is named twice gets it once, and one failure stops no other. */
export async function sendToEach(
  engine: Engine,
  { to, ...parcel }: Parcel & { to: string[] },
  { transferIds = [], ...call }: Call,
): Promise<SentToEach> {
  const chosen = to.map((name, index) => ({
    peer: choosePeer(engine.settings.read(), name),
    transferId: transferIds[index],
  }));
  const distinct = chosen.filter(({ peer }, index) => chosen.findIndex((one) => one.peer.id === peer.id) === index);
  const results = distinct.map(async ({ peer, transferId }) => {
    const recipient = { peer: peer.name, peerId: peer.id };
    const stdin = call.stdin?.pipe(new PassThrough());
    // A pipe among the paths can be read only once.
    const pipes = call.pipes && distinct.length === 1;
    try {
      return { ...recipient, sent: await dispatch(engine, { peer, parcel }, { ...call, stdin, pipes, transferId }) };
    } catch (error) {
      return { ...recipient, problem: problemOf(error), kind: explain(error).kind };
    } finally {
      stdin?.destroy();
    }
  });
  return { results: await Promise.all(results) };
}
