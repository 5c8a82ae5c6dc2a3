import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { newOwnerName } from '../system/owner';
import { pairedSides, transferOne } from '../testing/sides';

it('saves the bytes that arrived, beside whatever is there', async () => {
  const { codex, hermes } = await pairedSides();
  const { id, payload } = await transferOne(codex, hermes);
  writeFileSync(payload, 'edited since');
  const dir = path.dirname(hermes.write('out/plan.md', 'already here'));
  expect((await hermes.call('save', { id, dir })).saved).toEqual([path.join(dir, 'plan (1).md')]);
  const contents = Object.fromEntries(
    readdirSync(dir).map((name) => [name, readFileSync(path.join(dir, name), 'utf8')]),
  );
  expect(contents).toEqual({ 'plan.md': 'already here', 'plan (1).md': '# Plan\n' });
});

it('clears away what a killed save left in the same folder', async () => {
  const { codex, hermes } = await pairedSides();
  const { id } = await transferOne(codex, hermes);
  const killed = newOwnerName().replace(/^\d+/, String(spawnSync(process.execPath, ['--version']).pid));
  hermes.write(`out/${killed}.waybill-saving/plan.md`, '# Pl');
  await hermes.call('save', { id, dir: path.join(hermes.root, 'out') });
  expect(readdirSync(path.join(hermes.root, 'out'))).toEqual(['plan.md']);
});

it('saves only the files and folders asked for, however they are typed, and tells its progress', async () => {
  const { codex, hermes } = await pairedSides();
  for (const file of ['a.txt', 'docs/b.txt', 'docs-old/c.txt', 'src/구성.ts']) codex.write(`proj/${file}`, file);
  const { transferId: id } = await codex.call('send', { paths: [path.join(codex.root, 'proj')] });
  await hermes.receive();
  const dir = path.join(hermes.root, 'out');
  const phases = new Set<string>();
  const unsubscribe = hermes.engine.bus.subscribe((event) => event.type === 'progress' && phases.add(event.phase));
  await hermes.call('save', {
    id,
    dir,
    paths: ['proj/docs/b.txt', './proj/docs/', 'proj/src/구성.ts'.normalize('NFD')],
  });
  await hermes.call('verify', { id }).finally(unsubscribe);
  expect(readdirSync(dir, { recursive: true }).sort()).toEqual(['docs', path.join('docs', 'b.txt'), '구성.ts']);
  expect([...phases]).toEqual(['saving', 'verifying']);
  // As for `cat` and `path`, the one top folder may be left out.
  expect((await hermes.call('save', { id, dir, paths: ['a.txt'] })).saved).toEqual([path.join(dir, 'a.txt')]);
  await expect(hermes.call('save', { id, dir, paths: ['proj/doc'] })).rejects.toMatchObject({ code: 'no-such-file' });
});
