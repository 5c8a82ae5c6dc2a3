import * as z from 'zod';
import type { Outcome } from '../../core/workcopy/apply';
import { diffText, withGitAsOne } from '../render/diff';
import { AbsolutePath } from './paths';
import { answer, Id, LOOKS, OVERWRITES, tool } from './tool';
import { HELD, unlessEmpty } from './views';

const PATHS_SHOWN = 40;
const DIFF_A_PAGE = 12_000;

const dir = AbsolutePath.describe('The user’s copy of the transfer’s top folder, by absolute path or from ~');

/** The counts are Waybill's own, and the paths a peer's. */
function listsOf({ added, changed, removed, conflicts, held }: Outcome) {
  const lists = Object.entries({ added, changed, removed, conflicts, held });
  return {
    counts: Object.fromEntries(lists.map(([name, paths]) => [name, paths.length])),
    paths: Object.fromEntries(
      lists.map(([name, paths]) => [name, unlessEmpty(withGitAsOne(paths).slice(0, PATHS_SHOWN))]),
    ),
  };
}

const CONFLICTS =
  'Nothing was written, since the `conflicts` differ from what the sender had. Show them to the user. With `keepMine` they stay and the rest is applied; only the user can overwrite them, with `waybill apply --force`.';

export const workcopyTools = {
  diff: tool({
    description:
      'Shows what `apply` would do to a folder, as a unified diff ("what did Codex change?", "뭐가 바뀌었어?"). It changes nothing. While there is a `nextOffset`, there is more.',
    input: z.strictObject({
      id: Id,
      dir: dir.optional().describe('As for `apply`; else the folder that Waybill knows it to belong in'),
      offset: z.int().nonnegative().default(0).describe('The `nextOffset` of the page before'),
    }),
    annotations: LOOKS,
    async run({ id, dir: asked, offset }, { call }) {
      const folder = asked ?? (await call('destination', { id })).dir;
      if (!folder) return answer({ next: 'Waybill knows no folder for this transfer. Ask the user, and give `dir`.' });
      const result = await call('diff', { id, dir: folder, patches: true });
      const [{ counts, paths }, text] = [listsOf(result), diffText(result)];
      const end = offset + DIFF_A_PAGE;
      const untrusted = { ...(offset === 0 && paths), diff: text.slice(offset, end) };
      return answer({ dir: folder, counts, nextOffset: end < text.length ? end : undefined, untrusted });
    },
  }),
  apply: tool({
    description:
      'Puts a received folder, or changes to one, into the user’s own copy ("apply the changes", "변경 사항 적용해줘"). The folder may be new. A conflict stops all of it. Secrets, and files that programs or agents obey, are `held`.',
    input: z.strictObject({
      id: Id,
      dir,
      keepMine: z.boolean().optional().describe('Leave each conflict as it is here, and apply the rest'),
    }),
    annotations: OVERWRITES,
    async run({ id, dir, keepMine }, { call }) {
      const result = await call('apply', { id, dir, conflicts: keepMine ? 'mine' : undefined });
      const { counts, paths } = listsOf(result);
      const next = result.written ? (result.held.length > 0 ? HELD : undefined) : CONFLICTS;
      return answer({ applied: result.written, dir, counts, next, untrusted: paths });
    },
  }),
};
