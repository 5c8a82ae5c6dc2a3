import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasCode } from '../system/errors';
import { entriesUnder, unlessMissing } from '../system/files';
import { projectWith } from './testing/project';

const FILES = ['a.log', 'b', '.env', 'out/b', 'out/c.log', 'src/a.log', 'src/b', 'src/out/d', 'notes/e'];
const PLACES = [...FILES, 'out', 'src', 'notes', 'src/out', 'f', 'lib', 'src/g'];
const PATTERNS = ['*.log', 'b', '/b', 'out/', '/out', 'src/b', 'notes', 'src/*'];

const file = fc.constantFrom(...FILES);
const place = fc.constantFrom(...PLACES);
const pattern = fc.constantFrom(...PATTERNS);
const ignoreFile = fc.constantFrom('.gitignore', '.gitignore', 'src/.gitignore');
const rules = fc
  .array(fc.tuple(fc.constantFrom('', '', '', '!'), pattern), { maxLength: 3 })
  .map((lines) => lines.map((line) => `${line.join('')}\n`).join(''));
const rarely = <T>(value: fc.Arbitrary<T>) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, value);

const sending = fc.record({
  do: fc.constant('send'),
  changes: fc.boolean(),
  caller: fc.constantFrom('person', 'person', 'agent'),
  exclude: rarely(pattern),
  include: rarely(fc.constantFrom('out', 'a.log', 'notes')),
  includeIgnored: rarely(fc.constant(true)),
});
const action = fc.oneof(
  { arbitrary: sending, weight: 3 },
  fc.record({ do: fc.constant('write'), file }),
  fc.record({ do: fc.constant('ignore'), ignoreFile, rules }),
  { arbitrary: fc.record({ do: fc.constant('move'), from: place, to: place }), weight: 2 },
  fc.record({ do: fc.constant('move the folder') }),
  {
    arbitrary: fc.record({ do: fc.constant('take changes'), ignoreFile, rules, file, removes: fc.boolean() }),
    weight: 2,
  },
);
type Action = typeof action extends fc.Arbitrary<infer T> ? T : never;

/** Every file of the user's has a text of its own, so it is known wherever it turns up. */
async function play(start: { files: string[]; rules: string; inGit: boolean }, actions: Action[]) {
  const { codex, hermes, mine, theirs, git } = await projectWith({ README: 'x', '.gitignore': start.rules });
  let dir = mine.dir;
  let count = 0;
  const keptBack = new Set<string>();
  const includes = new Set<string>();
  const at = (inside: string) => path.join(dir, inside);

  function write(target: string, text: string): void {
    try {
      mkdirSync(path.dirname(target), { recursive: true });
      writeFileSync(target, text);
    } catch (error) {
      // An earlier move has put a file where this needs a folder, or the reverse.
      if (!hasCode(error, 'EEXIST', 'ENOTDIR', 'EISDIR')) throw error;
    }
  }

  /** The user's own files as they are now: each one's text, by its path. */
  function own(): Map<string, string> {
    const files = [...entriesUnder(dir)].filter(({ isFile }) => isFile).map(({ file: full }) => full);
    const texts = files.map(
      (full) => [path.relative(dir, full).replaceAll(path.sep, '/'), readFileSync(full, 'utf8')] as const,
    );
    return new Map(texts.filter(([, text]) => text.startsWith('mine')));
  }

  const isUnder = (inside: string, folder: string) => `${inside}/`.startsWith(`${folder}/`);
  function noteOmitted(omitted: { path: string }[]): void {
    const paths = omitted.map((one) => one.path.slice(one.path.indexOf('/') + 1));
    for (const [inside, text] of own()) if (paths.some((one) => isUnder(inside, one))) keptBack.add(text);
  }

  async function send({ changes, caller, exclude, include, includeIgnored }: Extract<Action, { do: 'send' }>) {
    const input = {
      paths: [dir],
      changes,
      exclude: exclude ? [exclude] : [],
      include: include ? [include] : [],
      includeIgnored,
    };
    if (include && caller === 'person') includes.add(include);
    const sent = await codex.call('send', input, { caller }).catch((error: unknown) => {
      if (!hasCode(error, 'no-changes', 'no-base', 'nothing-to-send')) throw error;
    });
    if (!sent) return;
    await hermes.receive();
    for (const { path: sentAs } of sent.files) {
      const text = readFileSync(path.join(hermes.home, 'inbox', sent.transferId, 'payload', sentAs), 'utf8');
      const isIncluded =
        caller === 'person' && (includeIgnored ?? sentAs.split('/').some((name) => includes.has(name)));
      // Once it has been included it is the peer's too, and is no longer kept back.
      if (keptBack.delete(text)) expect(isIncluded, `${sentAs} left`).toBe(true);
    }
    noteOmitted(sent.omitted);
    await hermes.call('apply', { id: sent.transferId, dir: theirs.dir, conflicts: 'theirs' });
    await codex.receive();
  }

  async function takeChanges(change: Extract<Action, { do: 'take changes' }>) {
    write(theirs.at(change.ignoreFile), change.rules);
    write(theirs.at('README'), `theirs ${count++}`);
    if (!change.removes) write(theirs.at(change.file), `theirs ${count++}`);
    else if (existsSync(theirs.at(change.file))) theirs.edit({ [change.file]: null });
    const id = await theirs.send({ includeIgnored: true, includeSecrets: true });
    noteOmitted((await codex.call('preview', { paths: [dir] })).omitted);
    const before = [...own()].filter(([, text]) => keptBack.has(text));
    const stayed = (await codex.call('preview', { paths: [dir] })).omitted.map((one) =>
      one.path.replace(/^[^/]*\//, ''),
    );
    await codex.call('apply', { id, dir, conflicts: 'theirs' });
    const after = own();
    for (const [inside, text] of before)
      if (stayed.some((one) => isUnder(inside, one))) expect(after.get(inside), `${inside} was replaced`).toBe(text);
  }

  function move(from: string, to: string): void {
    const parent = unlessMissing(() => statSync(path.dirname(at(to))));
    if (existsSync(at(from)) && !existsSync(at(to)) && parent?.isDirectory() && !isUnder(to, from))
      renameSync(at(from), at(to));
  }

  for (const name of start.files) write(at(name), `mine ${count++}`);
  if (start.inGit) {
    git('init');
    git('add', 'README');
  }
  const whole = {
    do: 'send',
    changes: false,
    caller: 'person',
    exclude: undefined,
    include: undefined,
    includeIgnored: undefined,
  } as const;
  for (const step of [whole, ...actions, whole]) {
    if (step.do === 'send') await send(step);
    else if (step.do === 'write') write(at(step.file), `mine ${count++}`);
    else if (step.do === 'ignore') write(at(step.ignoreFile), step.rules);
    else if (step.do === 'move') move(step.from, step.to);
    else if (step.do === 'take changes') await takeChanges(step);
    else renameSync(dir, (dir = path.join(codex.root, `moved-${count++}`)));
  }
}

test(
  'no file that was ever kept back leaves, or is replaced, unless the user included it',
  { timeout: 600_000 },
  async () => {
    const start = fc.record({ files: fc.subarray(FILES, { minLength: 5 }), rules, inGit: fc.boolean() });
    await fc.assert(fc.asyncProperty(start, fc.array(action, { minLength: 4, maxLength: 10 }), play), {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.RUNS ?? 8),
    });
  },
);
