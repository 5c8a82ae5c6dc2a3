import * as z from 'zod';
import { Query } from '../../history/list';
import { Details, details, Place, place, refs, tree, TreeRow, wholeCards } from '../../history/views';
import { commandOf, findCommand } from '../../integrations/agents/program';
import { thisHost } from '../../system/host';
import { ById, Nothing, operation } from '../operation';

const Refs = z.strictObject({ refs: z.array(z.string()) });

/** What a window needs to know, in answers that stay small however large the history or the transfer. */
export const viewOperations = {
  details: operation({
    summary: 'As `show`, with only the first 200 files and omissions.',
    input: ById,
    output: Details,
    run: details,
  }),
  refs: operation({
    summary: 'As `list`, with only the ref of each transfer.',
    input: Query,
    output: Refs,
    run: refs,
  }),
  wholeCards: operation({
    summary: 'These refs, and the other transfers of any review that one of them belongs to.',
    input: Refs,
    output: Refs,
    run: wholeCards,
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
