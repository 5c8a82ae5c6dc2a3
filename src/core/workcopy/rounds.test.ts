import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { hasCode } from '../system/errors';
import { sharedProject, snapshot, type WorkingCopy } from './testing/project';

/** After `left` more writes to a working copy or its history, all of them fail: no clean-up runs, as after a kill. */
const fuse = vi.hoisted(() => {
  const state = { left: Infinity };
  const guard = (module: Record<string, unknown>, names: string[]) => ({
    ...module,
    ...Object.fromEntries(
      names.map((name) => [
        name,
        (...args: unknown[]) => {
          const isWatched = args.some((arg) => typeof arg === 'string' && /[\\/](project|work|copies)\b/.test(arg));
          if (isWatched && state.left-- <= 0) throw new Error('killed');
          return (module[name] as (...given: unknown[]) => unknown)(...args);
        },
      ]),
    ),
  });
  return { state, guard };
});
vi.mock('node:fs', async (original) =>
  fuse.guard(await original(), [
    'writeFileSync',
    'appendFileSync',
    'mkdirSync',
    'renameSync',
    'unlinkSync',
    'rmdirSync',
    'symlinkSync',
  ]),
);
vi.mock('node:fs/promises', async (original) => fuse.guard(await original(), ['open', 'rename', 'rm']));

const RUNS = { seed: Number(process.env.SEED ?? 16), numRuns: Number(process.env.RUNS ?? 6), endOnFailure: true };
const TIME = { timeout: RUNS.numRuns * 30_000 };

// Few names, so that the two sides keep meeting, and each is sometimes a file and sometimes a folder.
const file = fc.array(fc.constantFrom('a', 'b', '한'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const edit = fc.record({
  act: fc.constantFrom('write', 'write', 'write', 'remove', 'rename', 'chmod', 'folder', 'link', 'innerLink'),
  file,
  to: file,
});
type Edit = typeof edit extends fc.Arbitrary<infer T> ? T : never;

let written = 0;

function perform({ at }: WorkingCopy, { act, file, to }: Edit, outside: string): void {
  const kindOf = (name: string) => lstatSync(at(name), { throwIfNoEntry: false });
  const parents = (name: string) => name.split('/').map((_, depth, parts) => parts.slice(0, depth).join('/'));
  const clear = (name: string) => {
    for (const parent of parents(name)) {
      if (kindOf(parent)?.isDirectory() === false) rmSync(at(parent));
      mkdirSync(at(parent), { recursive: true });
    }
    rmSync(at(name), { recursive: true, force: true });
    return at(name);
  };
  const found = parents(file).every((parent) => kindOf(parent)?.isDirectory()) ? kindOf(file) : undefined;
  if (act === 'write') writeFileSync(clear(file), `text ${++written}\n`);
  if (act === 'folder') mkdirSync(clear(file));
  if (act === 'link' && process.platform !== 'win32') symlinkSync(outside, clear(file));
  if (act === 'innerLink' && process.platform !== 'win32') symlinkSync(`${to}.target`, clear(file));
  if (act === 'remove' && found) rmSync(at(file), { recursive: true });
  if (act === 'chmod' && found?.isFile()) chmodSync(at(file), found.mode ^ 0o111);
  if (act === 'rename' && found && !file.startsWith(to) && !to.startsWith(file)) renameSync(at(file), clear(to));
}

/** What became of a send, if there was one. A rejected or cancelled one can't be applied. */
async function sendRound(from: WorkingCopy, to: WorkingCopy, fate: 'arrives' | 'whole' | 'rejected' | 'cancelled') {
  try {
    const {
      transferId: id,
      files,
      project,
    } = await from.side.call('send', { paths: [from.dir], changes: fate !== 'whole' });
    if (fate === 'cancelled') {
      for (const letter of to.side.intercept()) if (!letter.name.includes(id)) to.side.land(letter);
      await from.side.call('cancel', { id });
      return undefined;
    }
    await to.side.receive();
    if (fate !== 'rejected') return { id, files, links: project?.links ?? [] };
    await to.side.call('quarantine', { id });
    await from.side.receive();
  } catch (error) {
    if (!hasCode(error, 'no-changes', 'nothing-to-send')) throw error;
  }
  return undefined;
}

const round = fc.record({
  side: fc.boolean(),
  ours: fc.array(edit, { minLength: 1, maxLength: 4 }),
  theirs: fc.array(edit, { maxLength: 3 }),
  fate: fc.constantFrom('arrives', 'arrives', 'arrives', 'whole', 'rejected', 'cancelled'),
  /** Otherwise the round waits, and is skipped or crossed by the next. */
  isApplied: fc.constantFrom(true, true, true, false),
  newestFirst: fc.boolean(),
  conflicts: fc.constantFrom(undefined, 'theirs', 'theirs', 'mine'),
  killAfter: fc.option(fc.integer({ min: 0, max: 40 }), { nil: undefined, freq: 2 }),
  killsUndo: fc.boolean(),
});
const rounds = fc.array(round, { minLength: 8, maxLength: 12 });

async function killed(after: number, work: () => Promise<unknown>): Promise<void> {
  fuse.state.left = after;
  await work().catch(() => undefined);
  fuse.state.left = Infinity;
}

const unless = (code: string) => (error: unknown) => {
  if (!hasCode(error, code)) throw error;
  return undefined;
};

test('apply loses no byte of the user’s and writes nothing outside, and undo restores all', TIME, async () => {
  const seen = { conflicts: 0, displaced: 0, cut: 0 };
  await fc.assert(
    fc.asyncProperty(rounds, async (script) => {
      const { mine, theirs, codex } = await sharedProject({ 'a/a': 'one', 'a/b': 'two', b: 'three', '한/a/b': 'four' });
      const outside = path.dirname(codex.write('outside/a', 'not yours'));
      const waiting = new Map<WorkingCopy, string[]>([mine, theirs].map((copy) => [copy, []]));
      const everSent = new Set(Object.values(mine.files()));

      for (const { side, fate, conflicts, killAfter, ...step } of script) {
        const [from, to] = side ? [mine, theirs] : [theirs, mine];
        for (const one of step.ours) perform(from, one, outside);
        for (const one of step.theirs) perform(to, one, outside);
        const queue = waiting.get(to) ?? [];
        const sent = await sendRound(from, to, fate);
        if (sent) queue.push(sent.id);
        for (const one of sent?.files ?? []) everSent.add(from.files()[one.path.replace(/^[^/]+\//, '')] ?? '');
        for (const { target } of sent?.links ?? []) everSent.add(`-> ${target}`);

        for (const id of step.isApplied ? (step.newestFirst ? queue.toReversed() : [...queue]) : []) {
          const state = () => snapshot(to.dir, { modes: true });
          const before = state();
          const textsBefore = Object.values(to.files());
          const foreseen = await to.diff(id);
          expect(state()).toEqual(before);
          if (killAfter !== undefined && !step.killsUndo) {
            await killed(killAfter, () => to.apply(id, { conflicts }));
            if (JSON.stringify(state()) !== JSON.stringify(before)) seen.cut++;
            if (killAfter % 2) await to.apply(id, { conflicts });
            await to.undo(id).catch(unless('not-applied'));
            expect(state()).toEqual(before);
          }

          const result = await to.apply(id, { conflicts });
          expect(result.conflicts).toEqual(foreseen.conflicts);
          seen.conflicts += result.conflicts.length;
          if (!result.written) {
            expect(state()).toEqual(before);
            continue;
          }
          const kept = Object.values({ ...(result.keptIn && snapshot(result.keptIn)) });
          const still = new Set([
            ...Object.values(to.files()),
            ...kept,
            ...kept.map((target) => `-> ${target}`),
            ...everSent,
          ]);
          expect(textsBefore.filter((text) => !still.has(text))).toEqual([]);
          seen.displaced += kept.length;

          const after = state();
          if (killAfter !== undefined && step.killsUndo) await killed(killAfter / 2, () => to.undo(id));
          expect((await to.undo(id).catch(unless('not-applied')))?.conflicts ?? []).toEqual([]);
          expect(state()).toEqual(before);
          await to.apply(id, { conflicts });
          expect(state()).toEqual(after);
          queue.splice(queue.indexOf(id), 1);
        }
        expect(snapshot(outside)).toEqual({ a: 'not yours' });
      }
    }),
    RUNS,
  );
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(0);
});

test(
  'two sides that edit different files end up alike with no conflict, whatever befalls the rounds',
  TIME,
  async () => {
    await fc.assert(
      fc.asyncProperty(rounds, async (script) => {
        const { mine, theirs } = await sharedProject({
          'left/a/a': 'one',
          'left/b': 'two',
          'right/a': 'three',
          kept: '',
        });
        const waiting = new Map<WorkingCopy, string[]>([mine, theirs].map((copy) => [copy, []]));
        const catchUp = async (copy: WorkingCopy) => {
          for (const id of waiting.get(copy)?.splice(0) ?? []) expect((await copy.apply(id)).conflicts).toEqual([]);
        };
        const last = { ours: [], fate: 'arrives' as const, isApplied: true };
        for (const { side, ours, fate, isApplied } of [...script, { ...last, side: true }, { ...last, side: false }]) {
          const [from, to, half] = side ? [mine, theirs, 'left'] : [theirs, mine, 'right'];
          for (const one of ours.filter(({ act }) => act !== 'link')) {
            perform(from, { ...one, file: `${half}/${one.file}`, to: `${half}/${one.to}` }, '');
          }
          const sent = await sendRound(from, to, fate === 'whole' ? 'arrives' : fate);
          if (sent) waiting.get(to)?.push(sent.id);
          if (isApplied) await catchUp(to);
        }
        const filesOf = ({ dir }: WorkingCopy) =>
          Object.entries(snapshot(dir, { modes: true })).filter(([, text]) => !text.endsWith('/'));
        expect(filesOf(theirs)).toEqual(filesOf(mine));
      }),
      RUNS,
    );
  },
);
