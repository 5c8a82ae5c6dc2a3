import * as z from 'zod';
import { Finding, type Manifest } from '../envelope/manifest';
import { readManifest, type TransferRecord } from './record';
import type { Store } from './store';
import { threadRecords } from './threads';

/** What the reviewer of a later round needs from the earlier ones, as far as they are still stored. */
export const EarlierRounds = z.object({
  task: z.string().optional().describe('The first round’s note'),
  findings: z.array(Finding.extend({ round: z.number() })).describe('What this side found, whoever reviewed'),
  since: z
    .object({
      round: z.number(),
      added: z.array(z.string()),
      changed: z.array(z.string()),
      removed: z.array(z.string()),
    })
    .optional()
    .describe('How the files differ from those of the round before'),
});
export type EarlierRounds = z.infer<typeof EarlierRounds>;

function compare(before: Manifest, now: Manifest) {
  const gone = new Map(before.files.map(({ path, sha256 }) => [path, sha256]));
  const added: string[] = [];
  const changed: string[] = [];
  for (const { path, sha256 } of now.files) {
    if (gone.get(path) !== sha256) (gone.has(path) ? changed : added).push(path);
    gone.delete(path);
  }
  return { added, changed, removed: [...gone.keys()] };
}

/** Undefined except for a received request for review, from its second round. */
export function earlierRounds(store: Store, record: TransferRecord, manifest = readManifest(record)) {
  const { id, round = 1 } = manifest?.thread ?? {};
  if (record.area !== 'inbox' || manifest?.intent !== 'review' || !id || round < 2) return undefined;
  const records = threadRecords(store, record.peerId, id);
  const earlier = (area: string) =>
    records
      .flatMap((one) => (one.area === area && readManifest(one)) || [])
      .map((one) => ({ ...one, round: one.thread?.round ?? 1 }))
      .filter((one) => one.round < round)
      .sort((a, b) => a.round - b.round);
  const requests = earlier('inbox');
  const last = requests.at(-1);
  return {
    task: requests.find((one) => one.round === 1 && one.note)?.note,
    findings: earlier('outbox').flatMap(
      (one) => one.verdict?.findings.map((found) => ({ round: one.round, ...found })) ?? [],
    ),
    since: last && { round: last.round, ...compare(last, manifest) },
  } satisfies EarlierRounds;
}
