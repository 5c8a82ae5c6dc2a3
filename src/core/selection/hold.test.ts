import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pairedSides, type Side } from '../testing/sides';
import { sharedProject, snapshot, workingCopy } from '../workcopy/testing/project';
import { receivingTools } from '../../cli/mcp/receiving-tools';
import { runTool } from '../../cli/mcp/server';
import { workcopyTools } from '../../cli/mcp/workcopy-tools';
import { holdFor } from './hold';
import { projectWith } from './testing/project';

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
  const id = await project.send();
  const dir = path.join(hermes.root, 'out');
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

/** Which of these paths an agent may not write into a project. */
async function heldIn(project: Awaited<ReturnType<typeof projectWith>>, names: string[]) {
  const hold = await holdFor(project.codex.engine, project.mine.dir, 'id', { caller: 'agent' });
  return names.filter((name) => hold?.(...(name.split(' -> ') as [string, string?])));
}

test('an agent writes no hidden path but .gitignore, nothing that Git ignores, no secret and no obeyed file', async () => {
  const project = await projectWith({ '.gitignore': 'dist/\n*.local\n', 'src/.gitignore': 'gen\n' });
  const held = ['.roo/rules/a.md', 'src/.tool', '.cache/.gitignore', 'dist/a.js', 'new/a.local', 'src/gen/a', 'id_rsa'];
  const obeyed = ['AGENT.md', 'agents.md', 'docs/QWEN.md', 'lefthook.yml', 'mise.toml', 'site.code-workspace'];
  const links = ['notes -> .env', 'src/out -> ../dist/a.js'];
  const written = ['.gitignore', 'src/.gitignore', 'src/a.js', 'gen', 'package.json', 'latest -> src/a.js'];
  expect(await heldIn(project, [...held, ...obeyed, ...links, ...written])).toEqual([...held, ...obeyed, ...links]);
});

test('docs/agents.md is an ordinary page, unless the disk would open it as AGENTS.md', async () => {
  const project = await projectWith({ a: 'x' });
  expect(await heldIn(project, ['docs/agents.md'])).toHaveLength(existsSync(project.mine.at('A')) ? 1 : 0);
});

test('an agent writes nothing that Git’s settings point at, in an inner repository too', async () => {
  const project = await projectWith({ 'tools/settings': '[filter "a"]\n\tclean = sh tools/clean.sh\n', 'lib/a': 'x' });
  project.git('init');
  project.git('config', 'core.hooksPath', 'tools/hooks');
  project.git('config', 'include.path', '../tools/settings');
  project.git('config', 'includeIf.onbranch:release.path', '../tools/release');
  project.git('init', 'lib');
  project.git('-C', 'lib', 'config', 'core.hooksPath', 'hooks');
  const held = ['tools/hooks/pre-commit', 'tools/settings', 'tools/release', 'tools/clean.sh', 'lib/hooks/pre-push'];
  expect(await heldIn(project, [...held, 'tools/build.sh', 'lib/a'])).toEqual(held);
});

test('an agent writes nothing where Git’s settings point somewhere and Git can’t say where', async () => {
  const project = await projectWith({ a: 'x' });
  project.git('init');
  project.git('config', 'core.hooksPath', 'tools');
  project.codex.engine.env.PATH = path.resolve('/nowhere');
  await expect(heldIn(project, ['a'])).rejects.toMatchObject({ code: 'unsafe-destination' });
});
