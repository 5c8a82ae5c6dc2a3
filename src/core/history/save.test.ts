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
