import { randomUUID } from 'node:crypto';
import path from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import type { Engine } from '../engine';
import { totalSize } from '../envelope/manifest';
import { parseEnvelopeName } from '../envelope/name';
import { usesTaildrop } from '../peers/choose';
import { runDirOf } from '../settings/places';
import type { Settings } from '../settings/schema';
import { owesPairing } from '../settings/trust';
import { lockOf } from '../store/store';
import { explain, type FixableProblem, Problem, problemOf } from '../system/errors';
import { fullPath, ifWritable, removeSync } from '../system/files';
import { readJsonIfValid, writeJson } from '../system/json';
import { withLock } from '../system/lock';
import { isLarge } from '../system/scheduler';
import { printableLine } from '../text/printable';
import { createSources } from '../transport';
import type { Arrival } from '../transport/transport';
import { sendAcks } from './acknowledge';
import { type Intake, intake, type Stored, type Waiting } from './intake';
import { checkMisaddressed } from './messages';
import { takeInPlain } from './plain';
import { findPlain, type PlainArrival, type PlainGroup } from './sightings';

const SMALL_AT_ONCE = 4;

/** What one scan found. A source or an arrival that failed is a problem, and stops no other. */
export interface Collected {
  stored: Stored[];
  pending: string[];
  misaddressed: string[];
  problems: FixableProblem[];
  /** Files with no envelope, which were left where they are. */
  plain: PlainGroup[];
  /** A source vanished or changed before it could be copied, so another scan may find it elsewhere, or whole. */
  needsRescan?: boolean;
}

/** A peer's folder is watched too, so that one shared folder serves both directions. */
export function watchedFolders({ watch, peers }: Settings): string[] {
  return [...new Set([...watch, ...peers.flatMap((peer) => peer.folder ?? [])].map(fullPath))];
}

export const sourcesOf = (engine: Engine) => [
  ...createSources(engine.tailscale, watchedFolders(engine.settings.read())),
  engine.direct.source,
];

/** Tailscale is optional: its state matters only once a peer is reached through it, or before there is any peer. */
export const needsTailscale = (settings: Settings) => settings.peers.length === 0 || usesTaildrop(settings);

/** Whether a source that can't be listed may be hiding an arrival. A folder that isn't there hides none. */
function mayHideArrivals(settings: Settings, error: unknown): boolean {
  const { code } = explain(error);
  if (code === 'folder-unavailable') return false;
  return code === 'no-access' || code === 'failed' || usesTaildrop(settings);
}

/** Lists the envelopes for this side in the order of sending, with the sources that failed and what is misaddressed. */
export async function scanSources(engine: Engine) {
  const settings = engine.settings.read();
  const lists = await Promise.allSettled(sourcesOf(engine).map((source) => source.list()));
  const found = { waiting: [] as Waiting[], misaddressed: [] as string[], problems: [] as FixableProblem[] };
  const bare: Arrival[] = [];
  const forOthers: Waiting[] = [];
  for (const list of lists) {
    if (list.status === 'rejected' && mayHideArrivals(settings, list.reason))
      found.problems.push(problemOf(list.reason));
    for (const arrival of list.status === 'fulfilled' ? list.value : []) {
      const name = parseEnvelopeName(arrival.name);
      if (!name) bare.push(arrival);
      else (name.recipient === settings.name ? found.waiting : forOthers).push({ arrival, name });
    }
  }
  // After a rename, the sender sends the same transfer again under the right name.
  const readdressed = new Set(found.waiting.map(({ name }) => name.transferId));
  for (const { arrival, name } of forOthers.filter(({ name }) => !readdressed.has(name.transferId))) {
    const problem = await checkMisaddressed(engine, arrival, name);
    if (!problem) continue;
    found.misaddressed.push(arrival.location);
    if (!found.problems.some(({ message }) => message === problem.message)) found.problems.push(problem);
  }
  found.waiting.sort((a, b) => (a.name.transferId < b.name.transferId ? -1 : 1));
  const { groups, isBusy } = await findPlain(engine.store(), bare, settings.watch.map(fullPath));
  return { ...found, plain: groups, needsRescan: isBusy };
}

/** Starts each ack as soon as it is owed. A peer found away is not tried again in this scan. */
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

function addOutcome(found: Collected, location: string, outcome: Intake | { fate: 'failed'; error: unknown }) {
  const addProblem = (what: string, error: unknown) => {
    const problem = problemOf(error);
    found.problems.push({
      ...problem,
      message: `${printableLine(location)} ${what}. ${problem.message}`,
      params: { ...problem.params, left: location },
    });
  };
  if (outcome.fate === 'failed') addProblem('was left where it is', outcome.error);
  else if (outcome.notRemoved) addProblem("was collected, but can't be removed", outcome.notRemoved);
  if (outcome.fate === 'pending') found.pending.push(location);
  if (outcome.fate === 'gone') found.needsRescan = true;
  if ('record' in outcome) found.stored.push(outcome);
}

const failed = (error: unknown) => ({ fate: 'failed', error }) as const;

/** Takes in the chosen plain files, each group as one transfer. They are listed again under a lock, so none goes twice. */
export async function collectPlain(engine: Engine, isChosen: (file: PlainArrival, group: PlainGroup) => boolean) {
  const found: Collected = { stored: [], pending: [], misaddressed: [], problems: [], plain: [] };
  const takeChosen = async (signal: AbortSignal) => {
    const { maxUnpackedBytes } = engine.settings.read();
    for (const group of (await scanSources(engine)).plain) {
      const chosen = group.files.filter((file) => isChosen(file, group));
      // One that is past the limit must not keep the others out.
      for (const files of totalSize(chosen) > maxUnpackedBytes ? chosen.map((file) => [file]) : [chosen]) {
        const [first] = files;
        if (!first) continue;
        const outcomes = await takeInPlain(engine, files, signal).catch((error: unknown) => [failed(error)]);
        for (const outcome of outcomes) addOutcome(found, first.location, outcome);
      }
    }
  };
  await engine.scheduler.run({ key: `plain:${randomUUID()}`, lane: 'plain' }, (signal) =>
    withLock(lockOf(engine.store(), 'plain'), () => takeChosen(signal), signal),
  );
  if (found.stored.length > 0) engine.bus.publish({ type: 'rescan' });
  return { ...found, plain: (await scanSources(engine)).plain };
}

export interface CollectOptions {
  /** Leaves large arrivals, and plain ones, where they are. */
  smallOnly?: boolean;
  /** Takes in every plain file, whatever the setting. */
  plain?: boolean;
  /** Another scan will follow, so plain files that more may join can wait for it. */
  repeated?: boolean;
}

async function addPlain(engine: Engine, found: Collected, { plain, repeated }: CollectOptions): Promise<void> {
  const isWanted = (file: PlainArrival, { isOpen }: PlainGroup) =>
    plain === true || (engine.settings.read().collectPlain && !file.sighting.fate && !(repeated && isOpen));
  if (!found.plain.some((group) => group.files.some((file) => isWanted(file, group)))) return;
  const taken = await collectPlain(engine, isWanted);
  found.stored.push(...taken.stored);
  found.problems.push(...taken.problems);
  found.plain = taken.plain;
}

const leftFile = ({ configDir }: Engine) => path.join(runDirOf(configDir), 'left.json');

/** Why the last scan had to leave arrivals where they are, which only trying shows. Each names its place as `left`. */
export const readLeft = (engine: Engine) => readJsonIfValid(leftFile(engine), z.array(Problem)) ?? [];

function recordLeft(engine: Engine, problems: Problem[]): void {
  const left = problems.filter(({ code, params }) => params?.left && code !== 'stopped');
  const messagesOf = (all: Problem[]) => all.map(({ message }) => message).join();
  if (messagesOf(left) === messagesOf(readLeft(engine))) return;
  ifWritable(() => (left.length > 0 ? writeJson(leftFile(engine), left) : removeSync(leftFile(engine))));
}

class Deferred extends Error {}

/** A stream of a kilobyte may expand to gigabytes, and then belongs with the large arrivals. */
function deferIfLarge(envelopeBytes: number): void {
  if (isLarge(envelopeBytes)) throw new Deferred();
}

/**
 * Collects every waiting envelope. The small ones are one task, which callers share, so a backlog is listed and worked
 * through once however often they ask. Each large one is a task of its own, and holds up no memo.
 */
export async function collect(engine: Engine, options: CollectOptions = {}): Promise<Collected> {
  const { large, small, acks } = await engine.scheduler.run({ key: 'collect', lane: 'collect' }, async (signal) => {
    const { waiting, ...seen } = await scanSources(engine);
    const small = { stored: [], pending: [], ...seen };
    const acks = openAcks(engine);
    // The ack that pins a key must be heard before what that key signed next.
    const isPairing = engine.trust.read().pairings.some(({ hello }) => hello);
    const large = waiting.filter(({ arrival }) => isLarge(arrival.size));
    await pLimit(isPairing ? 1 : SMALL_AT_ONCE).map(
      waiting.filter(({ arrival }) => !isLarge(arrival.size)),
      async (one) => {
        const outcome = await intake(engine, one, { signal, beforeExpanding: deferIfLarge, ...acks }).catch(failed);
        if (outcome.fate === 'failed' && outcome.error instanceof Deferred) large.push(one);
        else addOutcome(small, one.arrival.location, outcome);
      },
    );
    return { small, acks, large };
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
    addOutcome(found, one.arrival.location, await outcome.catch(failed));
  };
  if (!options.smallOnly) {
    await Promise.all([...large.map(collectLarge), addPlain(engine, found, options)]);
    recordLeft(engine, found.problems);
  }
  await acks.sent();
  return found;
}
