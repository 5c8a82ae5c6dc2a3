import pLimit from 'p-limit';
import type { Engine } from '../engine';
import { parseEnvelopeName } from '../envelope/name';
import { usesTaildrop } from '../peers/choose';
import { owesPairing } from '../peers/trust';
import type { Settings } from '../settings/schema';
import { explain, type MendableProblem, problemOf } from '../system/errors';
import { fullPath } from '../system/files';
import { isLarge } from '../system/scheduler';
import { createSources } from '../transport';
import type { Arrival } from '../transport/transport';
import { sendAcks } from './acks';
import { type Intake, intake, type Stored, type Waiting } from './intake';
import { checkMisaddressed } from './messages';

const SMALL_AT_ONCE = 4;

/** What one look found. A source or an arrival that failed is a problem, and stops no other. */
export interface Collected {
  stored: Stored[];
  pending: string[];
  misaddressed: string[];
  problems: MendableProblem[];
  /** A source vanished or changed before it could be copied, so another look may find it elsewhere, or whole. */
  shifted?: boolean;
}

/** A peer's folder is watched too, so that one shared folder serves both directions. */
export function watchedFolders({ watch, peers }: Settings): string[] {
  return [...new Set([...watch, ...peers.flatMap((peer) => peer.folder ?? [])].map(fullPath))];
}

export const sourcesOf = (engine: Engine) => createSources(engine.tailscale, watchedFolders(engine.settings.read()));

/** Tailscale is optional: its state matters only once a peer is reached through it, or before there is any peer. */
export const needsTailscale = (settings: Settings) => settings.peers.length === 0 || usesTaildrop(settings);

/** Whether a source that can't be listed may be hiding an arrival. A folder that isn't there hides none. */
function mayHideArrivals(settings: Settings, error: unknown): boolean {
  const { code } = explain(error);
  if (code === 'folder-unavailable') return false;
  return code === 'no-access' || code === 'failed' || usesTaildrop(settings);
}

/** Lists the envelopes for this side in the order of sending, with the sources that failed and what is misaddressed. */
export async function look(engine: Engine) {
  const settings = engine.settings.read();
  const lists = await Promise.allSettled(sourcesOf(engine).map((source) => source.list()));
  const found = { waiting: [] as Waiting[], misaddressed: [] as string[], problems: [] as MendableProblem[] };
  for (const list of lists) {
    if (list.status === 'rejected' && mayHideArrivals(settings, list.reason))
      found.problems.push(problemOf(list.reason));
    for (const arrival of list.status === 'fulfilled' ? list.value : []) {
      const name = parseEnvelopeName(arrival.name);
      if (name?.recipient === settings.name) found.waiting.push({ arrival, name });
      const problem = name && name.recipient !== settings.name && (await checkMisaddressed(engine, arrival, name));
      if (!problem) continue;
      found.misaddressed.push(arrival.location);
      if (!found.problems.some(({ message }) => message === problem.message)) found.problems.push(problem);
    }
  }
  found.waiting.sort((a, b) => (a.name.transferId < b.name.transferId ? -1 : 1));
  return found;
}

/** Starts each ack as soon as it is owed. A peer found away is not tried again in this look. */
function openAcks(engine: Engine) {
  const away = new Set<string>();
  const latest = new Map<string, Promise<unknown>>();
  const send = (peerId: string) =>
    away.has(peerId) ||
    latest.set(
      peerId,
      sendAcks(engine, peerId).then((problem) => problem && away.add(peerId)),
    );
  return {
    acknowledge(stored: Stored) {
      if (stored.fate === 'message')
        for (const { peer } of engine.trust.read().pairings.filter(owesPairing)) send(peer);
      else if (stored.record.peerId) send(stored.record.peerId);
    },
    sent: () => Promise.all(latest.values()),
  };
}

function addOutcome(found: Collected, { location }: Arrival, outcome: Intake | { fate: 'failed'; error: unknown }) {
  const addProblem = (what: string, error: unknown) => {
    const problem = problemOf(error);
    found.problems.push({ ...problem, message: `${location} ${what}. ${problem.message}` });
  };
  if (outcome.fate === 'failed') addProblem('was left where it is', outcome.error);
  else if (outcome.notRemoved) addProblem("was collected, but can't be removed", outcome.notRemoved);
  if (outcome.fate === 'pending') found.pending.push(location);
  if (outcome.fate === 'gone') found.shifted = true;
  if ('record' in outcome) found.stored.push(outcome);
}

const failed = (error: unknown) => ({ fate: 'failed', error }) as const;

/**
 * Collects every waiting envelope. The small ones are one task, which callers share, so a backlog is listed and worked
 * through once however often they ask. Each large one is a task of its own, and holds up no memo.
 */
export async function collect(engine: Engine, { smallOnly = false } = {}): Promise<Collected> {
  const { large, small, acks } = await engine.scheduler.run({ key: 'collect', lane: 'collect' }, async (signal) => {
    const { waiting, ...seen } = await look(engine);
    const [small, acks] = [{ stored: [], pending: [], ...seen }, openAcks(engine)];
    // The ack that pins a key must be heard before what that key signed next.
    const isPairing = engine.trust.read().pairings.some(({ hello }) => hello);
    await pLimit(isPairing ? 1 : SMALL_AT_ONCE).map(
      waiting.filter(({ arrival }) => !isLarge(arrival.size)),
      async (one) => addOutcome(small, one.arrival, await intake(engine, one, { signal, ...acks }).catch(failed)),
    );
    return { small, acks, large: waiting.filter(({ arrival }) => isLarge(arrival.size)) };
  });

  const found: Collected = {
    ...small,
    stored: [...small.stored],
    pending: [...small.pending],
    problems: [...small.problems],
  };
  const collectLarge = async (one: Waiting) => {
    const task = { key: `collect:${one.arrival.location}`, lane: 'collect:large' };
    const outcome = engine.scheduler.run(task, (signal) => intake(engine, one, { signal, ...acks }));
    addOutcome(found, one.arrival, await outcome.catch(failed));
  };
  if (!smallOnly) await Promise.all(large.map(collectLarge));
  await acks.sent();
  return found;
}
