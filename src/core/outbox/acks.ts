import { rmSync } from 'node:fs';
import type { Engine } from '../engine';
import type { Ack, Party } from '../envelope/manifest';
import type { Identity } from '../envelope/refusal';
import { answersOpenHello, hearAnswer } from '../peers/handshake';
import { hasSpareEnvelope } from '../store/due';
import { envelopeFile, loadRecord, type TransferRecord } from '../store/record';
import { happened, peerHasIt, presentSend } from '../store/state';
import type { NewEvent, TimelineEvent } from '../store/timeline';
import { addEvents } from '../store/write';

/** What an ack from the transfer's recipient adds to its timeline; nothing at all if it doesn't count. */
export function eventsForAck(events: TimelineEvent[], ack: Ack, identity: Identity): NewEvent[] | undefined {
  const quotesHash = events.some((entry) => 'envelopeSha256' in entry && entry.envelopeSha256 === ack.envelopeSha256);
  if (ack.state === 'rejected') {
    if (peerHasIt(events) || happened(presentSend(events), 'rejected')) return [];
    return [{ event: 'rejected', reason: (ack.reason ?? 'unknown').slice(0, 80), damaged: !quotesHash }];
  }
  if (!quotesHash) return undefined;
  const reached = ack.state === 'read' ? (['verified', 'read'] as const) : (['verified'] as const);
  return reached.filter((state) => !happened(events, state)).map((event) => ({ event, identity }));
}

/** The peer's copy is the one that matters now; the record stays. */
export function dropSpareEnvelope(record: TransferRecord): void {
  if (hasSpareEnvelope(record)) rmSync(envelopeFile(record), { force: true, recursive: true, maxRetries: 5 });
}

/** Applies an ack that has passed verification. */
export async function hearAck(engine: Engine, heard: { sender: Party; ack: Ack; signer?: string; identity: Identity }) {
  const { sender, ack, signer, identity } = heard;
  if (answersOpenHello(engine.trust.read(), sender.name, ack)) {
    const pinned = await engine.trust.update((draft) => hearAnswer(draft, sender, ack, signer));
    if (pinned) engine.bus.publish({ type: 'paired', peer: sender.name });
    return;
  }
  const record = loadRecord(engine.store(), `outbox/${ack.transferId}`);
  const events = record && record.peer === sender.name ? eventsForAck(record.events, ack, identity) : undefined;
  if (!record || !events) engine.log(`Dropped an ack from ${sender.name} that matches nothing sent: ${ack.transferId}`);
  else if (events.length > 0) dropSpareEnvelope(addEvents(engine.store(), record, ...events));
}
