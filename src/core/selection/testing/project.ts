import type { Input } from '../../api';
import type { Call } from '../../system/call';
import { pairedSides } from '../../testing/sides';
import { workingCopy } from '../../workcopy/testing/project';
import { gitEnv, gitIn } from './surveys';

/** codex's folder `project` with these files, and hermes's `work`, which does not exist yet. */
export async function projectWith(files: Record<string, string>) {
  const { codex, hermes } = await pairedSides();
  for (const side of [codex, hermes]) Object.assign(side.engine.env, gitEnv(side.root));
  const mine = workingCopy(codex, hermes, 'project');
  const theirs = workingCopy(hermes, codex, 'work');
  mine.edit(files);

  /** Sends a folder whole, and says what went and what stayed, by paths from inside it. */
  async function send(input: Input<'send'> = {}, call?: Call) {
    const { files, omitted, stayed, transferId } = await codex.call('send', { paths: [mine.dir], ...input }, call);
    const inside = (path: string) => path.slice(path.indexOf('/') + 1);
    return {
      went: files.map(({ path }) => inside(path)),
      omitted: Object.fromEntries(omitted.map(({ path, why }) => [inside(path), why])),
      stayed,
      transferId,
    };
  }
  const went = async (...how: Parameters<typeof send>) => (await send(...how)).went;
  return { codex, hermes, mine, theirs, send, went, git: gitIn(mine.dir, codex.root) };
}
