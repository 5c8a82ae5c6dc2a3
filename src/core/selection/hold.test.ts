import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pairedSides, type Side } from '../testing/sides';
import { sharedProject, snapshot, workingCopy } from '../workcopy/testing/project';
import { receivingTools } from '../../cli/mcp/receiving-tools';
import { runTool } from '../../cli/mcp/server';
import { workcopyTools } from '../../cli/mcp/workcopy-tools';

const onPosix = test.skipIf(process.platform === 'win32');
const TOOLS = { ...receivingTools, ...workcopyTools };

async function use({ engine, root }: Side, name: keyof typeof TOOLS, input: object): Promise<unknown> {
  engine.env.HOME = root;
  const [first] = (await runTool(engine, TOOLS[name], input, new AbortController().signal)).content;
  return JSON.parse(first?.type === 'text' ? first.text : '');
}

/** Sends a folder to hermes, whose agent is to save it. */
async function toSave(files: Record<string, string>) {
  const { codex, hermes } = await pairedSides();
  const project = workingCopy(codex, hermes, 'project');
  project.edit(files);
  const [id, dir] = [await project.send(), path.join(hermes.root, 'out')];
  const saved = async () => {
    await use(hermes, 'save', { id, dir });
    return Object.entries(snapshot(path.join(dir, 'project'))).flatMap(([file, text]) => (text === '/' ? [] : file));
  };
  return { saved, stored: path.join(hermes.home, 'inbox', id) };
}

test('save holds by what the envelope has, whatever the stored manifest says', async () => {
  const { saved, stored } = await toSave({ 'AGENTS.md': 'obey', a: '1' });
  writeFileSync(path.join(stored, 'manifest.json'), '');
  expect(await saved()).toEqual(['a']);
});

test('save makes no folder that Git would take for a repository, and whose settings it would run', async () => {
  const { saved } = await toSave({ HEAD: 'ref: refs/heads/main', config: '[core]', 'head.html': '' });
  expect(await saved()).toEqual(['config', 'head.html']);
});

test('apply puts a folder where a file was', async () => {
  const { mine, theirs, codex } = await sharedProject({ lib: '1' });
  theirs.edit({ lib: null });
  theirs.edit({ 'lib/a': '2' });
  expect(await use(codex, 'apply', { id: await theirs.sendChanges(), dir: mine.dir })).toMatchObject({ applied: true });
  expect(mine.files()).toEqual({ 'lib/a': '2' });
});

onPosix('apply holds a file that is obeyed or run through a link to it', async () => {
  const { mine, theirs, codex } = await sharedProject({ 'docs/rules.md': '1', 'scripts/check': '1', a: '1' });
  for (const folder of ['.git/hooks', '.claude']) mkdirSync(mine.at(folder), { recursive: true });
  symlinkSync('docs/rules.md', mine.at('CLAUDE.md'));
  symlinkSync('../../scripts/check', mine.at('.git/hooks/pre-commit'));
  symlinkSync('../skills', mine.at('.claude/skills'));
  symlinkSync('a', mine.at('latest'));
  theirs.edit({ 'docs/rules.md': '2', 'scripts/check': '2', 'skills/new/SKILL.md': '2', a: '2' });
  expect(await use(codex, 'apply', { id: await theirs.sendChanges(), dir: mine.dir })).toMatchObject({
    untrusted: { changed: ['a'], held: ['docs/rules.md', 'scripts/check', 'skills/new/SKILL.md'] },
  });
});

onPosix('a link that leads nowhere is a conflict, and no fault', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1' });
  symlinkSync('loop', mine.at('loop'));
  theirs.edit({ loop: '2' });
  expect(await use(codex, 'apply', { id: await theirs.sendChanges(), dir: mine.dir })).toMatchObject({
    untrusted: { conflicts: ['loop'] },
  });
});
