import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { answersTo, choosePeer } from '../peers/choose';
import { peerWithId, type Settings } from '../settings/schema';
import { addToCatalog, type CatalogRow, readCatalog } from '../store/catalog';
import { loadRecord, parseRef, readManifest } from '../store/record';
import type { Store } from '../store/store';
import { describeTransfer, Transfer } from '../store/transfer';
import { pacer } from '../system/pace';
import { folded, type SmallFile, smallFilesOf, textSearch } from './text-search';
import { withShortLists } from './views';

export const Query = z.strictObject({
  filter: z.enum(['all', 'unread', 'received', 'sent', 'quarantine']).default('all'),
  search: z
    .string()
    .optional()
    .describe(
      'Words that must all be in a file name, the note, the peer, the ID or one small text file. A glob such as *.pdf matches files',
    ),
  since: z.iso.datetime({ offset: true }).optional().describe('Only those that arrived or were packed from then on'),
  peer: z.string().optional().describe('A peer’s name or alias'),
  offset: z.int().nonnegative().default(0),
  limit: z.int().nonnegative().default(50),
  cards: z.boolean().default(false).describe('One row per ID and per conversation, with only the first few files'),
});
export type Query = z.infer<typeof Query>;

export const Listing = z.object({
  transfers: z.array(
    Transfer.extend({ matchedFile: z.string().optional().describe('The file whose text has the words') }),
  ),
  total: z.number(),
  counts: z.object({ unread: z.number(), quarantine: z.number() }),
});
export type Listing = z.infer<typeof Listing>;

export const FILES_ON_A_CARD = 8;

export const FILTERS = {
  all: () => true,
  unread: (row) => row.ref.startsWith('inbox') && !row.read,
  received: (row) => row.ref.startsWith('inbox'),
  sent: (row) => row.ref.startsWith('outbox'),
  quarantine: (row) => row.ref.startsWith('quarantine'),
} satisfies Record<Query['filter'], (row: CatalogRow) => boolean>;

/** A refused copy of a stored transfer shows only under Quarantine; a conversation shows as its newest transfer. */
function oneRowPerCard(rows: FoundRow[]): FoundRow[] {
  const stored = new Set(rows.map(({ ref }) => ref));
  const seen = new Set<string>();
  return rows.filter((row) => {
    const refusedId = FILTERS.quarantine(row) ? parseRef(row.ref)?.transferId : undefined;
    if (refusedId && (stored.has(`inbox/${refusedId}`) || stored.has(`outbox/${refusedId}`))) return false;
    const card = refusedId ?? row.conversation;
    return !card || (!seen.has(card) && seen.add(card));
  });
}

interface Searchable {
  dir: string;
  peer: string;
  peerId?: string;
  /** The ID, the note and the path that a request names. */
  text: string;
  paths: string[];
  smallFiles: SmallFile[];
}

/** What is searched never changes, so the app reads each manifest once and not at every keystroke. */
const searchable = new Map<string, Searchable>();

function searchableOf(store: Store, ref: string): Searchable | undefined {
  const dir = path.join(store.root, ref);
  const record = searchable.has(dir) ? undefined : loadRecord(store, ref);
  if (record) {
    const { note = '', files = [], removed = [], request } = readManifest(record) ?? {};
    searchable.set(dir, {
      dir,
      peer: record.peer,
      peerId: record.peerId,
      text: folded(`${record.transferId}\n${note}\n${request?.path ?? ''}`),
      paths: [...files, ...removed].map((file) => folded(file.path)),
      // What is in quarantine is never opened.
      smallFiles: record.area === 'quarantine' ? [] : smallFilesOf(files),
    });
  }
  return searchable.get(dir);
}

/** A word is looked for as it is, so a note's question mark finds it. One with wildcards is tried as a glob too. */
async function matcherOf(word: string): Promise<(entry: { text: string; paths: string[] }) => boolean> {
  const picomatch = /[*?[{]/.test(word) ? (await import('picomatch')).default : undefined;
  const isGlobbed = picomatch?.([word, `**/${word}`], { dot: true, nonegate: true, windows: false });
  return ({ text, paths }) => text.includes(word) || paths.some((file) => file.includes(word) || isGlobbed?.(file));
}

type PeerFilter = (of: { peer: string; peerId?: string }) => boolean;

/** A listing also shows names that are no peer's: a removed one's, a stranger's, and `taildrop` for plain files. */
function peerFilter(settings: Settings, store: Store, catalog: CatalogRow[], called: string): PeerFilter {
  const isShownSo: PeerFilter = ({ peer, peerId }) => !peerWithId(settings.peers, peerId) && peer === folded(called);
  const isNoPeer = !settings.peers.some((peer) => answersTo(peer, called));
  const isShown = (row: CatalogRow) => isShownSo(searchableOf(store, row.ref) ?? { peer: '' });
  if (isNoPeer && catalog.some(isShown)) return isShownSo;
  const { id } = choosePeer(settings, called);
  return ({ peerId }) => peerWithId(settings.peers, peerId)?.id === id;
}

/** A row that a search found, with the file whose text has the words if its names and its note don't. */
export type FoundRow = CatalogRow & { matchedFile?: string };

async function narrow(store: Store, rows: CatalogRow[], search: string, only?: PeerFilter): Promise<FoundRow[]> {
  const words = folded(search).split(/\s+/).filter(Boolean);
  const matchers = await Promise.all(words.map(matcherOf));
  const pause = pacer();
  const findInText = textSearch(pause);
  const found: FoundRow[] = [];
  for (const row of rows) {
    await pause();
    const entry = searchableOf(store, row.ref);
    if (!entry || (only && !only(entry))) continue;
    const named = { ...entry, text: `${entry.text}\n${peerWithId(store.peers, entry.peerId)?.name ?? entry.peer}` };
    const rest = words.filter((_, index) => !matchers[index]?.(named));
    // `*.pdf` asks for such files, and not for a `.gitignore` that mentions them.
    const mayBeInText = rest.length > 0 && !rest.some((word) => word.includes('*'));
    const matchedFile = mayBeInText ? await findInText(entry, entry.smallFiles, rest) : undefined;
    if (rest.length === 0 || matchedFile !== undefined) found.push({ ...row, matchedFile });
  }
  return found;
}

/** Opens the rows' folders, and corrects the catalog where a crash left it behind. */
export function describeRows(store: Store, rows: FoundRow[]): Listing['transfers'] {
  return rows.flatMap(({ matchedFile, ...row }) => {
    const record = loadRecord(store, row.ref);
    if (!record) return [];
    const transfer = describeTransfer(store, record);
    if (FILTERS.unread(row) && transfer.state === 'read') addToCatalog(store, [{ ...row, read: true }]);
    return [matchedFile === undefined ? transfer : { ...transfer, matchedFile }];
  });
}

/** Every row of the catalog that the query matches, before paging. */
export async function matchingRows(
  engine: Engine,
  catalog: CatalogRow[],
  query: Omit<Query, 'offset' | 'limit'>,
): Promise<FoundRow[]> {
  const { filter, search, peer, since, cards } = query;
  const only = peer === undefined ? undefined : peerFilter(engine.settings.read(), engine.store(), catalog, peer);
  const earliest = since ? Date.parse(since) : -Infinity;
  let rows = catalog.filter((row) => row.at >= earliest && FILTERS[filter](row));
  if (search?.trim() || only) rows = await narrow(engine.store(), rows, search ?? '', only);
  return cards && filter !== 'quarantine' ? oneRowPerCard(rows) : rows;
}

export async function listTransfers(engine: Engine, query: Query): Promise<Listing> {
  const { offset, limit, cards } = query;
  const store = engine.store();
  const catalog = readCatalog(store);
  const rows = await matchingRows(engine, catalog, query);
  const page = describeRows(store, rows.slice(offset, offset + limit));
  return {
    transfers: cards ? page.map((transfer) => withShortLists(transfer, FILES_ON_A_CARD)) : page,
    total: rows.length,
    counts: { unread: catalog.filter(FILTERS.unread).length, quarantine: catalog.filter(FILTERS.quarantine).length },
  };
}
