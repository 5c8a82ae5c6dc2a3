import { describe, expect, it } from 'vitest';
import { runCommand } from './command';

const node = (script: string, options: Partial<Parameters<typeof runCommand>[0]> = {}, ...args: string[]) =>
  runCommand({
    command: process.execPath,
    args: ['-e', script, ...args],
    env: process.env,
    cwd: process.cwd(),
    timeoutSeconds: 50,
    signal: new AbortController().signal,
    ...options,
  });
const FOR_EVER = 'setInterval(() => {}, 1000)';

describe('a rule’s command', () => {
  it('gets its input and arguments exactly, with no shell to expand them', async () => {
    const echo = 'process.stdout.write(process.argv[1] + require("fs").readFileSync(0))';
    expect(await node(echo, { input: '메모 `id`' }, '$HOME; * ')).toBe('$HOME; * 메모 `id`');
  });

  it('need not read its input', async () => {
    expect(await node('console.log("ok")', { input: 'x'.repeat(2 ** 22) })).toBe('ok\n');
  });

  it('is reported with its status and last words when it fails', async () => {
    await expect(node('console.error("no model"); process.exit(4)')).rejects.toThrow('status 4, saying: no model');
  });

  it('is reported by name when it is missing', async () => {
    await expect(node('', { command: 'no-such-agent chat' })).rejects.toMatchObject({ code: 'rule-missing' });
  });

  it.skipIf(process.platform === 'win32')('is reported by name when it is no program', async () => {
    await expect(node('', { command: import.meta.filename })).rejects.toMatchObject({ code: 'rule-missing' });
  });

  it('is stopped when it hangs', async () => {
    await expect(node(FOR_EVER, { timeoutSeconds: 0.1 })).rejects.toThrow('stopped after 0.1 seconds');
  });

  it('is stopped when it prints more than a reply may hold, but not when its output is unwanted', async () => {
    const flood = 'process.stdout.write(Buffer.alloc(17 * 2 ** 20));';
    await expect(node(flood + FOR_EVER)).rejects.toThrow('printed more than');
    expect(await node(flood, { dropOutput: true })).toBe('');
  });
});
