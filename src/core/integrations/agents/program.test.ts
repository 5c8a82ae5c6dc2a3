import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Host } from '../../system/host';
import { findCommand } from './program';

function machine(system: Host['system'], ...onPath: string[]) {
  const root = mkdtempSync(path.join(tmpdir(), 'waybill-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const PATH = onPath.map((folder) => path.join(root, folder)).join(path.delimiter);
  const env = { PATH, HOME: root, USERPROFILE: root, LOCALAPPDATA: path.join(root, 'Local') };
  return {
    find: (typed: string) => findCommand({ system, env, root }, typed),
    put: (file: string, modified = 0) => {
      const full = path.join(root, file);
      mkdirSync(path.dirname(full), { recursive: true });
      writeFileSync(full, '');
      utimesSync(full, modified, modified);
      return full;
    },
  };
}

test('on Windows, Codex is the one on the PATH, or else the desktop app’s newest copy, and never the Store’s', () => {
  const store = 'WindowsApps/OpenAI.Codex_26/app/resources';
  const { find, put } = machine('windows', store, 'npm');
  put(`${store}/codex.exe`);
  put('npm/codex');
  expect(find('codex')).toBeUndefined();

  put('Local/OpenAI/Codex/bin/0a/codex.exe', 100);
  put('Local/OpenAI/Codex/bin/ff/rg.exe', 300);
  const newest = put('Local/OpenAI/Codex/bin/7c/codex.exe', 200);
  expect([find('codex'), find('other-codex')]).toEqual([newest, undefined]);

  const fromNpm = put('npm/codex.cmd');
  expect(find('codex')).toBe(fromNpm);
});

test('a service finds an agent in ~/.local/bin, which its PATH lacks', () => {
  const { find, put } = machine('linux', 'bin');
  const hermes = put('.local/bin/hermes');
  expect(find('hermes')).toBe(hermes);
});

test('a relative path starts at home, and a folder is no program', () => {
  const { find, put } = machine('linux', 'bin');
  const script = put('bin/tools/handle');
  expect(['./bin/tools/handle', '~/bin/tools/handle', 'tools', './package.json'].map(find)).toEqual([
    script,
    script,
    undefined,
    undefined,
  ]);
});
