import * as z from 'zod';
import {
  Card,
  cardOf,
  cardRefs,
  listCards,
  newestVersion,
  OpenCard,
  WholeCards,
  wholeCards,
} from '../../history/cards';
import { Query } from '../../history/list';
import { Details, details, Place, place, tree, TreeRow } from '../../history/views';
import { commandOf, findCommand } from '../../integrations/agents/program';
import { Transfer } from '../../store/transfer';
import { thisHost } from '../../system/host';
import { ById, Nothing, operation } from '../operation';

const Refs = z.strictObject({ refs: z.array(z.string()) });
const CardQuery = Query.omit({ cards: true });

/** What a window needs to know, in answers that stay small however large the history or the transfer. */
export const viewOperations = {
  details: operation({
    summary: 'As `show`, with only the first 200 files and omissions.',
    input: ById,
    output: Details,
    run: details,
  }),
  cards: operation({
    summary: 'As `list`, with one card for each conversation: its first and newest transfers, and its counts.',
    input: CardQuery,
    output: z.object({ cards: z.array(Card), total: z.number() }),
    run: (engine, query) => listCards(engine, { ...query, cards: true }),
  }),
  refs: operation({
    summary: 'As `cards`, with only the ref of each card’s newest transfer.',
    input: CardQuery,
    output: Refs,
    run: (engine, query) => cardRefs(engine, { ...query, cards: true }),
  }),
  wholeCards: operation({
    summary: 'The transfers of the conversations that these refs belong to, newest first.',
    input: WholeCards,
    output: Refs,
    run: (engine, input) => wholeCards(engine.store(), input),
  }),
  card: operation({
    summary: 'The card that a transfer is on: the first and newest transfers of its conversation, and the refs of all.',
    input: ById,
    output: OpenCard,
    run: (engine, { id }) => cardOf(engine, id),
  }),
  newestVersion: operation({
    summary: 'The newest transfer of a conversation that carries a version of a folder.',
    input: ById,
    output: Transfer.nullable(),
    run: (engine, { id }) => newestVersion(engine.store(), id),
  }),
  tree: operation({
    summary: 'A page of a transfer’s folders and files, in the order of a file manager.',
    input: ById.extend({ offset: Query.shape.offset, limit: Query.shape.limit }),
    output: z.object({
      rows: z.array(TreeRow),
      total: z.number(),
      area: z.string().describe('Only `inbox` holds the files'),
    }),
    run: tree,
  }),
  place: operation({
    summary: 'Where a transfer, or one file of it by its manifest path, lies on disk. It checks nothing.',
    input: ById.extend({ path: z.string().optional() }),
    output: Place,
    run: place,
  }),
  hasCodex: operation({
    summary: 'Whether the program that `hand` would start is installed.',
    input: Nothing,
    output: z.boolean(),
    run: (engine) => !!findCommand(thisHost(engine.env), commandOf(engine, 'codex')),
  }),
};
