import { posix } from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { type CatalogRow, keyWithPeer, readCatalog } from '../store/catalog';
import { findRecord } from '../store/find';
import { loadRecord, readManifest } from '../store/record';
import type { Store } from '../store/store';
import { Transfer } from '../store/transfer';
import { takenInto } from '../workcopy/journal';
import { describeRows, FILES_ON_A_CARD, FILTERS, type FoundRow, matchingRows, Query } from './list';
import { folded } from './text-search';
import { Details, details, withShortLists } from './views';

/* The window's list has one card for each conversation, or for a transfer that belongs to none. */

export const Card = z.object({
  latest: Transfer.describe('The newest transfer, whose ref stands for the card'),
  first: Transfer.optional().describe('The oldest, if there are several'),
  count: z.number(),
  unread: z.number(),
  fate: z.enum(['applied', 'declined']).optional().describe('What the person did with the newest transfer’s changes'),
  match: z
    .object({ ref: z.string(), path: z.string().optional(), isInText: z.boolean().optional() })
    .optional()
    .describe('The newest transfer that the search found, and the file that matched'),
});
export type Card = z.infer<typeof Card>;

export const Member = z.object({ ref: z.string(), unread: z.boolean() });
export type Member = z.infer<typeof Member>;

/** Gives the rows of a row's conversation, newest first. */
function conversationsIn(catalog: CatalogRow[]): (row: CatalogRow) => CatalogRow[] {
  const byKey = new Map<string, CatalogRow[]>();
  for (const row of catalog) {
    const rows = byKey.get(row.conversation);
    if (rows) rows.push(row);
    else if (row.conversation) byKey.set(row.conversation, [row]);
  }
  return (row) => byKey.get(row.conversation) ?? [row];
}

async function matchingCards(engine: Engine, query: Query) {
  const catalog = readCatalog(engine.store());
  const rows = await matchingRows(engine, catalog, query);
  const conversationOf = conversationsIn(catalog);
  const page = rows.slice(query.offset, query.offset + query.limit);
  return { page: page.map((matched) => ({ matched, rows: conversationOf(matched) })), total: rows.length };
}

/** The file whose text has the words, or else the first whose own name has them. */
function matchIn(store: Store, row: FoundRow, search: string): Card['match'] {
  const { ref, matchedFile } = row;
  if (matchedFile !== undefined) return { ref, path: matchedFile, isInText: true };
  const words = folded(search).split(/[\s*?]+/);
  const isNamed = ({ path }: { path: string }) => words.every((word) => folded(posix.basename(path)).includes(word));
  return { ref, path: manifestAt(store, row)?.files.find(isNamed)?.path };
}

/** The working copies' journals are read once for a page, and only if it has a received folder. */
function fatesIn(store: Store): (transfer: Transfer) => Card['fate'] {
  let placesOf: ReturnType<typeof takenInto> | undefined;
  return ({ transferId, payloadDir, project, base, run, unread }) => {
    // A task applies what it is given to a folder of its own, and its run says more.
    if (!payloadDir || !(project ?? base) || run || unread) return undefined;
    return (placesOf ??= takenInto(store))(transferId)?.at(-1)?.how;
  };
}

export async function listCards(engine: Engine, query: Query) {
  const { page, total } = await matchingCards(engine, query);
  const describe = (rows: CatalogRow[]) =>
    describeRows(engine.store(), rows).map((transfer) => withShortLists(transfer, FILES_ON_A_CARD))[0];
  const fateOf = fatesIn(engine.store());
  const cards = page.flatMap(({ matched, rows }): Card[] => {
    const latest = describe(rows.slice(0, 1));
    if (!latest) return [];
    const first = rows.length > 1 ? describe(rows.slice(-1)) : undefined;
    const match = query.search?.trim() ? matchIn(engine.store(), matched, query.search) : undefined;
    return [
      { latest, first, count: rows.length, unread: rows.filter(FILTERS.unread).length, fate: fateOf(latest), match },
    ];
  });
  return { cards, total };
}

export async function cardRefs(engine: Engine, query: Query) {
  const { page } = await matchingCards(engine, query);
  return { refs: page.map(({ matched, rows }) => (rows[0] ?? matched).ref) };
}

export const WholeCards = z.strictObject({
  refs: z.array(z.string()),
  inConversation: z
    .strictObject({ peerId: z.string(), conversation: z.string() })
    .optional()
    .describe('One more card, of which no ref need be known'),
  filter: Query.shape.filter,
  withFiles: z.boolean().optional(),
  newestOnly: z.boolean().optional().describe('Of each card, only the newest transfer that passes'),
});

/** The transfers that these cards stand for, each card's newest first. */
export function wholeCards(store: Store, which: z.infer<typeof WholeCards>) {
  const { refs, inConversation, filter, withFiles, newestOnly } = which;
  const catalog = readCatalog(store);
  const given = new Set(refs);
  const key = inConversation && keyWithPeer(inConversation.peerId, inConversation.conversation);
  const isMeant = (row: CatalogRow) => given.has(row.ref) || row.conversation === key;
  const cards = new Set(catalog.filter(isMeant).map(conversationsIn(catalog)));
  const passes = (row: CatalogRow) => FILTERS[filter](row) && (!withFiles || !!manifestAt(store, row)?.files.length);
  const rows = [...cards].flatMap((all) => (newestOnly ? (all.find(passes) ?? []) : all.filter(passes)));
  return { refs: rows.map(({ ref }) => ref) };
}

function manifestAt(store: Store, { ref }: CatalogRow) {
  const record = loadRecord(store, ref);
  return record && readManifest(record);
}

function conversationRows(store: Store, id: string) {
  const { ref } = findRecord(store, id);
  const catalog = readCatalog(store);
  const own = catalog.find((row) => row.ref === ref);
  return { ref, rows: own ? conversationsIn(catalog)(own) : [] };
}

export const OpenCard = z.object({
  ref: z.string().describe('Of the transfer that was asked for'),
  first: Details,
  latest: Details,
  members: z.array(Member).describe('Oldest first'),
});

/** The card that a transfer is on. Only two folders are opened, however long its conversation. */
export function cardOf(engine: Engine, id: string): z.infer<typeof OpenCard> {
  const { ref, rows } = conversationRows(engine.store(), id);
  const members = rows.toReversed().map((row) => ({ ref: row.ref, unread: FILTERS.unread(row) }));
  const latest = details(engine, { id: rows[0]?.ref ?? ref });
  return { ref, latest, members, first: members[1] ? details(engine, { id: members[0]?.ref ?? ref }) : latest };
}

/** The newest transfer of a conversation that carries a version of a folder. */
export function newestVersion(store: Store, id: string): Transfer | null {
  const found = conversationRows(store, id).rows.find((row) => manifestAt(store, row)?.project);
  return describeRows(store, found ? [found] : [])[0] ?? null;
}
