import * as z from 'zod';
import { markRead } from '../../inbox/acknowledge';
import { Changes, ChangesRequest, listChanges } from '../../outbox/list-changes';
import { apply, ApplyRequest, InFolder } from '../../workcopy/apply';
import { decline } from '../../workcopy/decline';
import { Destination, destinationOf } from '../../workcopy/destination-of';
import { Diff, diff, DiffRequest } from '../../workcopy/diff';
import { Applied } from '../../workcopy/outcome';
import { forgetProject, Forgotten, listProjects, ProjectRow } from '../../workcopy/projects';
import { undo } from '../../workcopy/undo';
import { Nothing, operation } from '../operation';

export const workcopyOperations = {
  changes: operation({
    summary: 'What was added, changed or removed in a folder since the newest version that a peer holds.',
    input: ChangesRequest,
    output: Changes,
    run: listChanges,
  }),
  diff: operation({
    summary: 'A transfer’s changes, and what `apply` would merge or find in conflict. It changes nothing.',
    input: DiffRequest,
    output: Diff,
    run: diff,
  }),
  apply: operation({
    summary:
      'Merges a received folder or its changes into a working copy, and marks it read. A conflict stops all of it.',
    input: ApplyRequest,
    output: Applied,
    async run(engine, request, call) {
      const applied = await apply(engine, request, call);
      if (applied.written) await markRead(engine, request);
      return applied;
    },
  }),
  decline: operation({
    summary:
      'Turns a transfer’s changes down, and marks it read. No file changes, and the next send takes them out there.',
    input: InFolder,
    output: z.object({
      dir: z.string(),
      alreadyApplied: z.boolean().optional().describe('The folder had applied or declined it, so nothing was done'),
    }),
    async run(engine, request, call) {
      const declined = await decline(engine, request, call);
      await markRead(engine, request);
      return declined;
    },
  }),
  undo: operation({
    summary: 'Takes back an apply or a decline. Files that were edited since stay, as `conflicts`.',
    input: InFolder,
    output: Applied,
    run: undo,
  }),
  destination: operation({
    summary: 'The working copy that a transfer belongs to, or the given one, and what has become of it there.',
    input: InFolder,
    output: Destination,
    run: destinationOf,
  }),
  projects: operation({
    summary: 'The projects, with the space that each takes and the transfers that wait to be applied to it.',
    input: Nothing,
    output: z.object({ projects: z.array(ProjectRow) }),
    run: listProjects,
  }),
  forgetProject: operation({
    summary: 'Drops a folder’s history and what was kept for it. The folder may be gone, and is never touched.',
    input: z.strictObject({ dir: z.string().min(1) }),
    output: Forgotten,
    run: forgetProject,
  }),
};
