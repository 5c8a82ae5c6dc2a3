import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { hasCode } from '../../system/errors';
import { entriesUnder, unlessMissing } from '../../system/files';
import { gatherPaths } from '../gather';
import { WHY_SKIPPED } from '../stayed';
import { Selection } from '../survey';
import { projectWith } from './project';

const FILES = ['a.log', 'b', '.env', 'out/b', 'out/c.log', 'src/a.log', 'src/b', 'src/out/d', 'notes/e'];
const PATTERNS = ['*.log', 'b', '/b', 'out/', '/out', 'src/b', 'notes', 'src/*'];

const file = fc.constantFrom(...FILES);
const pattern = fc.constantFrom(...PATTERNS);
const ignoreFile = fc.constantFrom('.gitignore', '.gitignore', 'src/.gitignore');
const rule = fc.tuple(fc.constantFrom('', '', '', '!'), pattern).map((parts) => `${parts.join('')}\n`);
const rules = (minLength: number) => fc.array(rule, { minLength, maxLength: 3 }).map((lines) => lines.join(''));
const rarely = <T>(value: fc.Arbitrary<T>) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 7 }, value);
const times = <T>(weight: number, arbitrary: fc.Arbitrary<T>) => ({ weight, arbitrary });

const sending = {
  caller: fc.constantFrom('person', 'person', 'agent'),
  exclude: rarely(pattern),
  include: rarely(fc.constantFrom('out', 'a.log', 'notes')),
  includeIgnored: rarely(fc.constant(true)),
};
/** Choosing the files is all of a send that decides anything, and much quicker than the rest. */
const action = fc.oneof(
  times(8, fc.record({ do: fc.constant('choose files'), ...sending })),
  times(1, fc.record({ do: fc.constant('send'), changes: fc.boolean(), ...sending })),
  times(3, fc.record({ do: fc.constant('write'), file })),
  times(3, fc.record({ do: fc.constant('ignore'), ignoreFile, rules: rules(0) })),
  times(5, fc.record({ do: fc.constant('move'), which: fc.nat(), to: fc.constantFrom('', 'src/', 'out/') })),
  times(1, fc.record({ do: fc.constant('move the folder') })),
  times(
    2,
    fc.record({ do: fc.constant('take changes'), mine: rules(2), theirs: rules(0), file, removes: fc.boolean() }),
  ),
);
type Action = typeof action extends fc.Arbitrary<infer T> ? T : never;
type Sending = Extract<Action, { do: 'send' | 'choose files' }>;

const isUnder = (inside: string, folder: string) => `${inside}/`.startsWith(`${folder}/`);
const insideOf = (named: { path: string }) => named.path.slice(named.path.indexOf('/') + 1);

function write(target: string, text: string): void {
  try {
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, text);
  } catch (error) {
    // An earlier step has put a file where this needs a folder, or the reverse.
    if (!hasCode(error, 'EEXIST', 'ENOTDIR', 'EISDIR')) throw error;
  }
}

/** Every file of the user's has a text of its own, so it is known wherever it turns up. */
async function play(start: { rules: string; inGit: boolean }, actions: Action[]) {
  const { codex, hermes, mine, theirs, git } = await projectWith({ README: 'x', '.gitignore': start.rules });
  const keptBack = new Set<string>();
  const includes = new Set<string>();
  const peerId = codex.engine.settings.read().peers[0]?.id;
  let dir = mine.dir;
  let count = 0;
  const at = (inside: string) => path.join(dir, inside);
  const wasIncluded = (named: string) => named.split('/').some((name) => includes.has(name));

  const entries = () =>
    [...entriesUnder(dir)]
      .map((entry) => ({ ...entry, inside: path.relative(dir, entry.file).replaceAll(path.sep, '/') }))
      .filter(({ inside }) => !/(^|\/)(\.git(ignore)?|README)(\/|$)/.test(inside))
      .sort((a, b) => (a.inside < b.inside ? -1 : 1));

  /** Notes the user's files that these paths keep back, and returns each one's path and text. */
  function noteOmitted(omitted: { path: string }[]) {
    const staying = entries()
      .filter(({ isFile, inside }) => isFile && omitted.some((one) => isUnder(inside, insideOf(one))))
      .map(({ inside }) => ({ inside, text: readFileSync(at(inside), 'utf8') }))
      .filter(({ text }) => text.startsWith('mine'));
    for (const { text } of staying) keptBack.add(text);
    return staying;
  }

  async function send(step: Sending) {
    const { caller, exclude, include, includeIgnored } = step;
    const input = {
      paths: [dir],
      exclude: exclude ? [exclude] : [],
      include: include ? [include] : [],
      includeIgnored,
    };
    if (include && caller === 'person') includes.add(include);
    const sent = await (
      step.do === 'send'
        ? codex.call('send', { ...input, changes: step.changes }, { caller })
        : gatherPaths(codex.engine, Selection.parse(input), { caller }, { peerId })
    ).catch((error: unknown) => {
      if (!hasCode(error, 'no-changes')) throw error;
    });
    if (!sent) return;
    for (const leaving of sent.files) {
      const isIncluded = includeIgnored ?? wasIncluded(leaving.path);
      // From here on it is the peer's too, until it is kept back again.
      if (keptBack.delete(readFileSync(at(insideOf(leaving)), 'utf8')))
        expect(isIncluded, `${leaving.path} left`).toBe(true);
    }
    noteOmitted(sent.omitted);
    if (!('transferId' in sent)) return;
    await hermes.receive();
    await hermes.call('apply', { id: sent.transferId, dir: theirs.dir, conflicts: 'theirs' });
  }

  /** The user ignores more, and before any send has seen that, the peer's changes replace the rules. */
  async function takeChanges(step: Extract<Action, { do: 'take changes' }>) {
    write(at('.gitignore'), step.mine);
    write(theirs.at('.gitignore'), `# ${count++}\n${step.theirs}`);
    if (!step.removes) write(theirs.at(step.file), `theirs ${count++}`);
    else if (existsSync(theirs.at(step.file))) theirs.edit({ [step.file]: null });
    const id = await theirs.send({ includeIgnored: true, includeSecrets: true });
    const { omitted } = await codex.call('preview', { paths: [dir] });
    const staying = noteOmitted(omitted);
    const { added, conflicts } = await codex.call('apply', { id, dir, conflicts: 'theirs' });
    const replaced = staying.filter(
      ({ inside, text }) => unlessMissing(() => readFileSync(at(inside), 'utf8')) !== text,
    );
    // A held file that the user has since included stays only until an apply settles it, as a conflict.
    for (const { inside } of replaced) {
      const reasons = omitted.filter((one) => isUnder(inside, insideOf(one))).map(({ why }) => why);
      expect(reasons, `${inside} was replaced`).toEqual([WHY_SKIPPED]);
      expect(wasIncluded(inside), `${inside} was included`).toBe(true);
      expect(conflicts).toContain(inside);
    }
    // The peer can return its copy of a file that has moved here, and that copy needs a text of its own.
    for (const inside of added) {
      const text = readFileSync(at(inside), 'utf8');
      expect(text, `${inside} is the peer's`).toBe(readFileSync(theirs.at(inside), 'utf8'));
      if (text.startsWith('mine')) write(at(inside), `theirs ${count++}`);
    }
  }

  function move(which: number, into: string): void {
    const from = entries().at(which % entries().length)?.inside;
    const isFolder = unlessMissing(() => statSync(at(into)))?.isDirectory();
    if (from && isFolder && !isUnder(into, from)) renameSync(at(from), at(`${into}moved-${count++}`));
  }

  for (const name of FILES) write(at(name), `mine ${count++}`);
  if (start.inGit) {
    git('init');
    git('add', 'README');
  }
  const asUsual = { caller: 'person', exclude: undefined, include: undefined, includeIgnored: undefined } as const;
  const whole = { do: 'send', changes: false, ...asUsual } as const;
  for (const step of [whole, ...actions, whole]) {
    if (step.do === 'send' || step.do === 'choose files') await send(step);
    else if (step.do === 'write') write(at(step.file), `mine ${count++}`);
    else if (step.do === 'ignore') write(at(step.ignoreFile), step.rules);
    else if (step.do === 'move') move(step.which, step.to);
    else if (step.do === 'take changes') await takeChanges(step);
    else renameSync(dir, (dir = path.join(codex.root, `project-${count++}`)));
  }
}

const HELD_THEN_INCLUDED: Parameters<typeof play> = [
  { rules: '', inGit: false },
  [
    { do: 'take changes', mine: 'out/\n', theirs: '', file: 'out/b', removes: false },
    { do: 'choose files', caller: 'person', exclude: undefined, include: 'out', includeIgnored: undefined },
    { do: 'take changes', mine: '', theirs: '', file: 'b', removes: false },
  ],
];

/** Plays random ignore files, moves, sends and incoming changes, and fails if a file that was kept back gets out. */
export const checkKeptBack = ({ seed, numRuns }: { seed: number; numRuns: number }) =>
  fc.assert(
    fc.asyncProperty(
      fc.record({ rules: rules(1), inGit: fc.boolean() }),
      fc.array(action, { maxLength: 30, size: 'max' }),
      play,
    ),
    { seed, numRuns: numRuns + 1, examples: [HELD_THEN_INCLUDED] },
  );
