import * as z from 'zod';
import type { Applied, Outcome } from '../../core/workcopy/outcome';
import { ALREADY_TAKEN, hasMarkers } from '../render/applied';
import { diffText, withGitAsOne } from '../render/diff';
import { pageOfText } from './pages';
import { AbsolutePath } from './paths';
import { answer, Id, LOOKS, OVERWRITES, tool } from './tool';
import { HELD, unlessEmpty } from './views';

const PATHS_SHOWN = 40;

const dir = AbsolutePath.optional().describe(
  'The user’s copy of the folder, by absolute path or from ~. Leave it out for the one working copy that fits',
);
const again = z.boolean().optional().describe('Merge its changes once more, as after a stash or a decline');

/** The counts are Waybill's own, and the paths a peer's. */
function listsOf({ added, changed, removed, merged, conflicts, held, leftOut }: Outcome) {
  const lists = Object.entries({ added, changed, removed, merged, conflicts, held, ...(leftOut && { leftOut }) });
  return {
    counts: Object.fromEntries(lists.map(([name, paths]) => [name, paths.length])),
    paths: Object.fromEntries(
      lists.map(([name, paths]) => [name, unlessEmpty(withGitAsOne(paths).slice(0, PATHS_SHOWN))]),
    ),
  };
}

const CONFLICTS =
  'Nothing was written, since both sides changed the `conflicts`. Show them to the user. `keepMine` keeps the user’s lines there, and `markers` writes both for you to edit; only the user can overwrite them, with `waybill apply --force`.';

function nextAfter(result: Applied): string | undefined {
  const { written, held, alreadyApplied } = result;
  if (!written) return CONFLICTS;
  const advice = [
    alreadyApplied && `The folder ${ALREADY_TAKEN}. \`again\` merges its changes once more.`,
    hasMarkers(result) && 'Edit each of the `conflicts` between its <<<<<<< and >>>>>>> markers.',
    held.length > 0 && HELD,
  ];
  return advice.filter(Boolean).join(' ') || undefined;
}

export const workcopyTools = {
  diff: tool({
    description:
      'Shows a transfer’s changes as a unified diff, and what `apply` would merge or find in conflict ("what did Codex change?", "뭐가 바뀌었어?"). It changes nothing. While there is a `nextOffset`, there is more.',
    input: z.strictObject({
      id: Id,
      dir,
      again,
      offset: z.int().nonnegative().default(0).describe('The `nextOffset` of the page before'),
    }),
    annotations: LOOKS,
    async run({ offset, ...request }, { call }) {
      const result = await call('diff', { ...request, patches: true });
      const { counts, paths } = listsOf(result);
      const { text, nextOffset } = pageOfText(diffText(result), offset);
      const next =
        result.dir === null ? 'Waybill knows no folder for it. To apply it, ask the user for `dir`.' : undefined;
      const untrusted = { ...(offset === 0 && paths), diff: text };
      return answer({
        dir: result.dir ?? undefined,
        counts,
        alreadyApplied: result.alreadyApplied,
        next,
        nextOffset,
        untrusted,
      });
    },
  }),
  apply: tool({
    description:
      'Merges a received folder, or changes to one, into the user’s own copy ("apply the changes", "변경 사항 적용해줘"). The folder may be new. A conflict stops all of it. Secrets, and files that programs or agents obey, are `held`.',
    input: z.strictObject({
      id: Id,
      dir,
      keepMine: z.boolean().optional().describe('Where lines conflict keep the user’s, and apply the rest'),
      markers: z.boolean().optional().describe('Where lines conflict write both, between Git’s markers'),
      again,
      anyBranch: z.boolean().optional().describe('If the user wants it on another Git branch than the folder was on'),
      undo: z.boolean().optional().describe('Take back applying or declining it'),
    }),
    annotations: OVERWRITES,
    async run({ keepMine, markers, undo, ...request }, { call }) {
      if (undo) {
        const result = await call('undo', { id: request.id, dir: request.dir });
        const { counts, paths } = listsOf(result);
        const next =
          result.conflicts.length > 0 ? 'The `conflicts` were edited since, and stay as they are.' : undefined;
        return answer({ undone: true, dir: result.dir, counts, next, untrusted: paths });
      }
      const side = keepMine ? 'mine' : undefined;
      const result = await call('apply', { ...request, conflicts: markers ? 'markers' : side, otherwise: side });
      const { counts, paths } = listsOf(result);
      return answer({
        applied: result.written,
        dir: result.dir,
        counts,
        next: nextAfter(result),
        untrusted: paths,
      });
    },
  }),
  decline: tool({
    description:
      'Turns a transfer’s changes down, if the user says so. No file changes, later replies don’t bring them, and the next send takes them out there.',
    input: z.strictObject({ id: Id, dir }),
    annotations: OVERWRITES,
    async run(request, { call }) {
      const result = await call('decline', request);
      return answer({ declined: !result.alreadyApplied, ...result });
    },
  }),
  projects: tool({
    description: 'Lists the user’s projects, with the transfers that are `waiting` to be applied to each.',
    input: z.strictObject({}),
    annotations: LOOKS,
    run: async (_, { call }) => answer(await call('projects', {})),
  }),
};
