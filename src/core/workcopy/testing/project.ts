import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Input } from '../../api';
import { pairedSides, type Side } from '../../testing/sides';

/** Everything under a folder, following no link: a file's text, `-> target` for a link and `/` for a folder. */
export function snapshot(dir: string, { modes = false } = {}, prefix = ''): Record<string, string> {
  const entries = readdirSync(dir).flatMap((name): [string, string][] => {
    const full = path.join(dir, name);
    const key = prefix + name;
    const stats = lstatSync(full);
    const mode = modes ? `${(stats.mode & 0o777).toString(8)} ` : '';
    if (stats.isSymbolicLink()) return [[key, `-> ${readlinkSync(full)}`]];
    if (stats.isFile()) return [[key, mode + readFileSync(full, 'utf8')]];
    return [[key, `${mode}/`], ...Object.entries(snapshot(full, { modes }, `${key}/`))];
  });
  return Object.fromEntries(entries);
}

/** One side's working copy, with the other side to hand its transfers to. */
export function workingCopy(side: Side, other: Side, name: string) {
  const dir = path.join(side.root, name);
  const at = (file: string) => path.join(dir, file);
  const delivered = async (sending: Promise<{ transferId: string }>) => {
    const { transferId } = await sending;
    await other.receive();
    return transferId;
  };
  return {
    side,
    dir,
    at,
    /** `null` removes. */
    edit(files: Record<string, string | null>) {
      for (const [file, text] of Object.entries(files)) {
        if (text === null) rmSync(at(file), { recursive: true });
        else mkdirSync(path.dirname(at(file)), { recursive: true });
        if (text !== null) writeFileSync(at(file), text);
      }
    },
    files: () => Object.fromEntries(Object.entries(snapshot(dir)).filter(([, text]) => text !== '/')),
    send: (more?: Input<'send'>) => delivered(side.call('send', { paths: [dir], ...more })),
    sendChanges: (more?: Input<'send'>) => delivered(side.call('send', { paths: [dir], changes: true, ...more })),
    decline: (id: string) => side.call('decline', { id, dir }),
    reply: (id: string, changes = true) => delivered(side.call('reply', { id, paths: [dir], changes })),
    changes: () => side.call('changes', { dir }),
    apply: (id: string, more?: Partial<Input<'apply'>>) => side.call('apply', { id, dir, ...more }),
    undo: (id: string) => side.call('undo', { id, dir }),
    diff: (id: string) => side.call('diff', { id, dir, patches: true }),
  };
}
export type WorkingCopy = ReturnType<typeof workingCopy>;

/** codex's `project`, sent whole, and hermes's `work`, to which that has been applied. */
export async function sharedProject(files: Record<string, string>, more?: Input<'send'>) {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  const theirs = workingCopy(hermes, codex, 'work');
  mine.edit(files);
  const first = await mine.send(more);
  await theirs.apply(first);
  return { mine, theirs, first, codex, hermes };
}
