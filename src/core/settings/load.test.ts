import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { startEngine } from '../testing/sides';

async function withSettings(rewrite: (text: string) => string | Buffer) {
  const side = await startEngine('hermes', 'server');
  const { file } = side.engine.settings;
  const clean = side.engine.settings.read();
  writeFileSync(file, rewrite(readFileSync(file, 'utf8')));
  return { ...side, file, clean };
}

const adding = (entry: string) => (text: string) => text.replace(/\s*}\s*$/, `, ${entry}}`);

describe('settings', () => {
  it('read the same with a byte-order mark and Windows line ends', async () => {
    const { engine, clean } = await withSettings((text) => `\ufeff${text.replaceAll('\n', '\r\n')}`);
    expect(engine.settings.read()).toEqual(clean);
  });

  it('need only a version, a name and a node', async () => {
    const { engine } = await withSettings(() => '{"version": 1, "name": "hermes", "node": "server"}');
    expect(engine.settings.read()).toMatchObject({ peers: [], allowCredentials: false });
  });

  it('are not changed into what could not be read again', async () => {
    const { engine, call, clean, root } = await withSettings((text) => text);
    await expect(call('init', { watch: [`${root}/a\tb`] })).rejects.toThrow('control character');
    expect(engine.settings.read()).toEqual(clean);
  });

  it.each([
    [
      'from a newer Waybill',
      (text: string) => text.replace(/"version": \d+/, '"version": 99'),
      'settings-newer',
      'Upgrade',
    ],
    ['cut short', (text: string) => text.slice(0, 30), 'settings-broken', 'JSON'],
    ['with a misspelt key', (text: string) => text.replace('"watch"', '"wacth"'), 'settings-broken', 'wacth'],
    [
      'with a bad name',
      (text: string) => text.replace('"hermes"', '"Hermes Agent"'),
      'settings-broken',
      'name "Hermes Agent"',
    ],
    ['with C:\\temp typed as it is', adding(String.raw`"store": "C:\temp\new"`), 'settings-broken', 'single backslash'],
    ['with such a program', adding(String.raw`"codexCommand": "D:\bin\run"`), 'settings-broken', 'single backslash'],
    ['with C:\\Users typed as it is', adding(String.raw`"store": "C:\Users"`), 'settings-broken', 'for each backslash'],
    ['with C:\\users typed as it is', adding(String.raw`"store": "C:\users"`), 'settings-broken', 'for each backslash'],
    ['in UTF-16', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'), 'settings-broken', 'UTF-8'],
  ])('%s are refused with the cause, and left untouched', async (_, rewrite, code, cause) => {
    const { call, file } = await withSettings(rewrite);
    const before = readFileSync(file);
    await expect(call('init', { name: 'other' })).rejects.toThrow(cause);
    await expect(call('configure', { language: 'ko' })).rejects.toMatchObject({ code, kind: 'misuse' });
    expect((await call('doctor', {})).problems).toMatchObject([{ code }]);
    expect(readFileSync(file)).toEqual(before);
  });
});
