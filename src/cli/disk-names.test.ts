import * as fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { briefingOf } from '../core/integrations/agents/briefing';
import { pairedSides, type Side, transferOne } from '../core/testing/sides';
import { receivingTools } from './mcp/receiving-tools';
import { runTool } from './mcp/server';
import type { Tool } from './mcp/tool';
import { arrivalText, transferText } from './render/transfer';

// hermes's disk answers as exFAT does.
vi.mock('node:fs', async (original) => {
  const real = await original<typeof fs>();
  function checked(place: fs.PathLike) {
    if (/waybill-hermes-.*[:?]/.test(String(place))) throw Object.assign(new Error('ENOENT'), { code: 'ENOENT' });
    return place;
  }
  return {
    ...real,
    mkdirSync: (place: fs.PathLike, mode?: fs.Mode) => real.mkdirSync(checked(place), mode),
    openSync: (place: fs.PathLike, flags: string, mode?: fs.Mode) => real.openSync(checked(place), flags, mode),
  };
});

const onPosix = test.skipIf(process.platform === 'win32');

async function use(side: Side, tool: Tool, input: object): Promise<unknown> {
  const [block] = (await runTool(side.engine, tool, input, new AbortController().signal)).content;
  return block?.type === 'text' && JSON.parse(block.text);
}

onPosix('every surface gives the path that exists beside the one that was sent', async () => {
  const { codex, hermes } = await pairedSides();
  const sent = 'runs/10:00/why?.txt';
  const stored = 'runs/10_00/why_.txt';
  codex.write(sent, 'x');
  const { transferId: id } = await codex.call('send', { paths: [path.join(codex.root, 'runs')] });
  await hermes.receive();
  const transfer = await hermes.call('show', { id });

  expect(transfer.files).toMatchObject([{ path: sent, storedAs: stored }]);
  expect(fs.readFileSync(path.join(transfer.payloadDir ?? '', stored), 'utf8')).toBe('x');
  for (const text of [arrivalText(transfer), transferText(transfer)])
    expect(text).toContain(`${stored}  sent as ${sent}`);
  expect(briefingOf(transfer)).toContain(`payload/${stored}`);
  expect(await use(hermes, receivingTools.read, { id })).toMatchObject({
    untrusted: { files: [{ path: sent, storedAs: stored }] },
  });

  hermes.write('out/runs', 'taken');
  const { renamed } = await hermes.call('save', { id, dir: path.join(hermes.root, 'out') });
  expect(renamed.map(({ path, savedAs }) => [path, fs.readFileSync(savedAs, 'utf8')])).toEqual([[sent, 'x']]);
});

onPosix.each(['.ssh', 'dotfiles/ssh', 'shortcut'])("an agent can't save into a linked dotfolder as %s", async (dir) => {
  const { codex, hermes } = await pairedSides();
  hermes.engine.env.HOME = hermes.root;
  const real = path.dirname(hermes.write('dotfiles/ssh/config', 'mine'));
  for (const link of ['.ssh', 'shortcut']) fs.symlinkSync(real, path.join(hermes.root, link));
  const { id } = await transferOne(codex, hermes, 'authorized_keys');
  const answer = await use(hermes, receivingTools.save, { id, dir: path.join(hermes.root, dir) });
  expect(JSON.stringify(answer)).toMatch(/unsafe-destination|held/);
  expect(fs.readdirSync(real)).toEqual(['config']);
});
