import type { Engine } from '../engine';
import { isTransfer } from '../envelope/manifest';
import { type EnvelopeName, parseEnvelopeName } from '../envelope/name';
import { verifyEnvelope } from '../envelope/verify';
import { peerNamed, usesTaildrop } from '../peers/choose';
import { pairingWith } from '../peers/trust';
import type { Settings } from '../settings/schema';
import { envelopeFile, loadAdmitted } from '../store/record';
import { incomingLock, withStaging } from '../store/store';
import { explain, type MendableProblem, problemOf } from '../system/errors';
import { fullPath } from '../system/files';
import { withLock } from '../system/lock';
import { isLarge, laneFor } from '../system/scheduler';
import { createSources } from '../transport';
import type { Arrival } from '../transport/transport';
import { tellPeer } from './acks';
import { copyIn, type Intake, isStuck, removeSource, type Waiting } from './intake';

/** What one look found. A source or an arrival that failed is a problem, and stops no other. */
export interface Collected {
  intakes: Intake[];
  pending: string[];
  misaddressed: string[];
  problems: MendableProblem[];
  /** A source vanished or changed before it could be copied, so another look may find it elsewhere, or whole. */
  shifted?: boolean;
}

/** Lists the envelopes for this side, and notes in `found` the sources that failed and what is misaddressed. */
export async function look(engine: Engine, found: Pick<Collected, 'misaddressed' | 'problems'>): Promise<Waiting[]> {
  const settings = engine.settings.read();
  const lists = await Promise.allSettled(sourcesOf(engine).map((source) => source.list()));
  const ours: Waiting[] = [];
  for (const list of lists) {
    if (list.status === 'rejected' && mayHideArrivals(settings, list.reason))
      found.problems.push(problemOf(list.reason));
    for (const arrival of list.status === 'fulfilled' ? list.value : []) {
      const name = parseEnvelopeName(arrival.name);
      if (name?.recipient === settings.name) ours.push({ arrival, name });
      const problem = name && name.recipient !== settings.name ? await misaddressing(engine, arrival, name) : undefined;
      if (!problem) continue;
      found.misaddressed.push(arrival.location);
      if (!found.problems.some(({ message }) => message === problem.message)) found.problems.push(problem);
    }
  }
  return ours;
}

function problemWith({ location }: Arrival, fate: string, error: unknown): MendableProblem {
  const problem = problemOf(error);
  return { ...problem, message: `${location} ${fate}. ${problem.message}` };
}

/** Copy, sync, commit, remove the source: a crash at any point leaves the source, and the next look finds a duplicate. */
async function collectOne(engine: Engine, one: Waiting, signal: AbortSignal) {
  signal.throwIfAborted();
  const outcome = isStuck(engine.store(), one.arrival) ? undefined : await copyIn(engine, one, signal);
  if (typeof outcome === 'string') return outcome;
  const problem = await removeSource(engine.store(), one.arrival).catch((error: unknown) =>
    problemWith(one.arrival, "was collected, but can't be removed", error),
  );
  return { intake: outcome, problem };
}

/** Collects every waiting envelope, each on its own, and acknowledges each as soon as it is stored. */
export async function collect(engine: Engine, { smallOnly = false } = {}): Promise<Collected> {
  const found: Collected = { intakes: [], pending: [], misaddressed: [], problems: [] };
  const waiting = (await look(engine, found)).filter(({ arrival }) => !(smallOnly && isLarge(arrival.size)));
  // Each try reads every ack that is due, so trying an absent peer once per envelope would take quadratic time.
  const away = new Set<string>();
  const acknowledged: Promise<unknown>[] = [];
  const acknowledge = async (sender: string) =>
    !away.has(sender) && (await tellPeer(engine, sender)) && away.add(sender);
  const take = async (one: Waiting) => {
    const { location, size } = one.arrival;
    try {
      const outcome = await engine.scheduler.run(
        { key: `collect:${location}`, lane: laneFor('collect', size) },
        (signal) =>
          withLock(incomingLock(engine.store(), one.name.transferId), () => collectOne(engine, one, signal), signal),
      );
      if (outcome === 'pending') found.pending.push(location);
      if (outcome === 'gone') found.shifted = true;
      if (typeof outcome === 'string') return;
      if (outcome.problem) found.problems.push(outcome.problem);
      if (!outcome.intake) return;
      found.intakes.push(outcome.intake);
      acknowledged.push(acknowledge(one.name.sender));
    } catch (error) {
      found.problems.push(problemWith(one.arrival, 'was left where it is', error));
    }
  };
  // The ack that pins a key must be heard before what that key signed next, and IDs are in the order of sending.
  let earlier = Promise.resolve();
  const takeInTurn = (one: Waiting) => {
    if (!pairingWith(engine.trust.read(), one.name.sender)?.hello) return take(one);
    const taken = earlier.then(() => take(one));
    if (!isLarge(one.arrival.size)) earlier = taken;
    return taken;
  };
  await Promise.all(waiting.sort((a, b) => (a.name.transferId < b.name.transferId ? -1 : 1)).map(takeInTurn));
  await Promise.all(acknowledged);
  return found;
}

/** A peer's folder is watched too, so that one shared folder serves both directions. */
export function watchedFolders({ watch, peers }: Settings): string[] {
  return [...new Set([...watch, ...peers.flatMap((peer) => peer.folder ?? [])].map(fullPath))];
}

export const sourcesOf = (engine: Engine) => createSources(engine.tailscale, watchedFolders(engine.settings.read()));

/** Tailscale is optional: its state matters only once a peer is reached through it, or before there is any peer. */
export const needsTailscale = (settings: Settings) => settings.peers.length === 0 || usesTaildrop(settings);

/** Whether a source that can't be listed may be hiding an arrival. A folder that isn't there hides none. */
export function mayHideArrivals(settings: Settings, error: unknown): boolean {
  const { code } = explain(error);
  if (code === 'folder-unavailable') return false;
  return code === 'no-access' || code === 'failed' || usesTaildrop(settings);
}

const LARGEST_MESSAGE_BYTES = 4096;

/** What was sent under a wrong name stays where it landed. Once it has come again under ours, it needs no warning. */
async function isOutdated(engine: Engine, arrival: Arrival, { sender, transferId }: EnvelopeName): Promise<boolean> {
  if (loadAdmitted(engine.store(), transferId)) return true;
  if (arrival.size > LARGEST_MESSAGE_BYTES || !pairingWith(engine.trust.read(), sender)?.key) return false;
  return withStaging(engine.store(), async (dir) => {
    if (!(await arrival.copyTo(envelopeFile({ dir })))) return true;
    const { manifest } = await verifyEnvelope(envelopeFile({ dir }), { maxUnpackedBytes: 0 });
    return !!manifest && !isTransfer(manifest);
  });
}

/** An envelope for another name is left alone. It is a mistake, unless that name is a peer's: two may share one node. */
export async function misaddressing(
  engine: Engine,
  arrival: Arrival,
  name: EnvelopeName,
): Promise<MendableProblem | undefined> {
  const settings = engine.settings.read();
  const { sender, recipient } = name;
  if (peerNamed(settings, recipient) || sender === settings.name || (await isOutdated(engine, arrival, name)))
    return undefined;
  // Anyone can name a file, so only a peer's word, or the first before there is a peer, is a reason to rename this side.
  const mayRename = settings.peers.length === 0 || !!peerNamed(settings, sender);
  const here = mayRename ? `\`waybill init --name ${recipient}\` here, or ` : '';
  return {
    code: 'misaddressed',
    message: `${sender} sends to the name ${recipient}, but this side is called ${settings.name}.`,
    fix: `Run ${here}\`waybill peer rename ${recipient} ${settings.name}\` on ${sender}.`,
    params: { sender, recipient, name: settings.name, file: arrival.location },
    mend: mayRename ? { operation: 'init', input: { name: recipient } } : undefined,
  };
}
