import * as z from 'zod';
import { markRead } from '../../inbox/acknowledge';
import { Changes, ChangesRequest, listChanges } from '../../outbox/changes';
import { Applied, apply, ApplyRequest, undo } from '../../workcopy/apply';
import { Diff, diff, DiffRequest } from '../../workcopy/diff';
import { destinationOf } from '../../workcopy/incoming';
import { Id, operation } from '../operation';

const dir = z.string().min(1);

export const workcopyOperations = {
  changes: operation({
    summary: 'What was added, changed or removed in a folder since it last went to or came from a peer.',
    input: ChangesRequest,
    output: Changes,
    run: listChanges,
  }),
  diff: operation({
    summary: 'What `apply` would do to a folder. It changes nothing.',
    input: DiffRequest,
    output: Diff,
    run: diff,
  }),
  apply: operation({
    summary:
      'Puts a received folder or its changes into a working copy, and marks it read. A conflict stops all of it.',
    input: ApplyRequest,
    output: Applied,
    async run(engine, request, call) {
      const applied = await apply(engine, request, call);
      if (applied.written) await markRead(engine, request);
      return applied;
    },
  }),
  undo: operation({
    summary: 'Puts back what applying a transfer replaced. Files that were edited since stay, as `conflicts`.',
    input: z.strictObject({ id: Id, dir }),
    output: Applied,
    run: undo,
  }),
  destination: operation({
    summary: 'The working copy that a received transfer belongs in, or the given one, and whether it is applied there.',
    input: z.strictObject({ id: Id, dir: dir.optional() }),
    output: z.object({ dir: z.string().nullable(), applied: z.boolean() }),
    run: destinationOf,
  }),
};
