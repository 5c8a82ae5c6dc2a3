import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { sha256Of } from '../../../src/core/envelope/testing/build';
import {
  type Area,
  envelopeFile,
  listRefs,
  loadRecord,
  payloadDir,
  readManifest,
} from '../../../src/core/store/record';
import { happened, isConfirmed } from '../../../src/core/store/state';
import { openStore } from '../../../src/core/store/store';
import { lastEvent } from '../../../src/core/store/timeline';
import { type Side, treeOf } from '../../support/waybill';
import type { Ledger } from './ledger';

/** Every path that a home at rest may have. Anything else is a leftover. */
const AT_REST = [
  /^((settings|home|store)\.json|secrets\/(key\.pem|trust\.json)|logs\/waybill\.log(\.1)?|run\/events(\.1)?)$/,
  /^(secrets|logs|run|run\/(locks|watchers)|inbox|outbox|quarantine|deleted|\.work|\.work\/\w+)$/,
  /^(\.index|\.work\/unsynced|app|folders|projects|run\/direct)(\/|$)/,
  /^inbox\/[^/]+(\/(envelope\.zip|manifest\.json|receipt\.json|events\.jsonl|(payload|edited)(\/.*)?))?$/,
  /^outbox\/[^/]+(\/(envelope\.zip|manifest\.json|events\.jsonl))?$/,
  /^quarantine\/[^/]+(\/(envelope\.zip|manifest\.json|receipt\.json|report\.json|events\.jsonl))?$/,
  /^deleted\/[^/]+(\/events\.jsonl)?$/,
];

export const leftovers = (side: Side) => [
  ...readdirSync(side.home, { recursive: true, encoding: 'utf8' }).filter(
    (file) => !AT_REST.some((pattern) => pattern.test(file)),
  ),
  ...readdirSync(side.downloads).map((file) => `Downloads/${file}`),
];

export function recordsOf(side: Side, area: Area) {
  const store = openStore(side.home, () => undefined, []);
  return listRefs(store, [area]).flatMap((ref) => loadRecord(store, ref) ?? []);
}

/**
 * What must hold at every instant, even just after a kill: what is in the inbox is whole, and the sender believes no
 * more than is so. Payloads in `hashed` are skipped, and the others are added to it.
 */
export function auditClaims({ from, to, entries }: Ledger, hashed = new Set<string>()): void {
  const sent = new Map(recordsOf(from, 'outbox').map((record) => [record.transferId, record]));
  const held = new Map(recordsOf(to, 'inbox').map((record) => [record.transferId, record]));
  for (const [id, record] of held) {
    if (hashed.has(id)) continue;
    const digests = Object.entries(treeOf(payloadDir(record))).map(([file, bytes]) => [file, sha256Of(bytes)]);
    const note = readManifest(record)?.note ?? '';
    expect(Object.fromEntries(digests), `the files of ${note}`).toEqual(entries.get(note)?.digests);
    const packed = lastEvent(sent.get(id)?.events ?? [], 'packed');
    expect(sha256Of(readFileSync(envelopeFile(record))), `the envelope of ${note}`).toBe(packed?.envelopeSha256);
    hashed.add(id);
  }
  const overstated = [...sent.values()].filter((record) => {
    const theirs = held.get(record.transferId)?.events;
    if (!isConfirmed(record.events)) return !existsSync(envelopeFile(record)) || happened(record.events, 'rejected');
    return !theirs || (happened(record.events, 'read') && !happened(theirs, 'read'));
  });
  expect(overstated).toEqual([]);
}

const listOf = async (side: Side) => (await side.json<'list'>('list', '--limit', '100000')).transfers;

/**
 * Lets both sides finish with plain `receive` commands. Then every accepted transfer must be there exactly once, byte
 * for byte, known to its sender as verified, with nothing left over and only `refused` in quarantine.
 */
export async function audit(ledger: Ledger, refused: string[] = []): Promise<void> {
  const { from, to, entries } = ledger;
  const unfinished = async () => {
    for (const side of [from, to, from]) await side.run(['receive']);
    return recordsOf(from, 'outbox').filter(({ events }) => !isConfirmed(events));
  };
  await expect.poll(unfinished, { timeout: 90_000 }).toEqual([]);
  auditClaims(ledger);

  const [sent, arrived] = await Promise.all([listOf(from), listOf(to)]);
  const notes = sent.map(({ note }) => note).sort();
  const owed = [...entries].filter(([note, { accepted }]) => accepted || notes.includes(note)).map(([note]) => note);
  expect(notes).toEqual(owed.sort());
  expect(owed).not.toEqual([]);
  expect(arrived.flatMap(({ state, note }) => (state === 'quarantined' ? [] : note)).sort()).toEqual(notes);
  expect(arrived.flatMap(({ state, transferId }) => (state === 'quarantined' ? transferId : [])).sort()).toEqual(
    refused.toSorted(),
  );
  expect([...sent, ...arrived].filter(({ problem }) => problem)).toEqual([]);
  for (const side of [from, to]) {
    const again = await side.json<'receive'>('receive');
    expect(again).toMatchObject({ status: 0, received: [], duplicates: [], pending: [], problems: [] });
    expect(leftovers(side), `leftovers in ${path.basename(side.root)}`).toEqual([]);
  }
}
