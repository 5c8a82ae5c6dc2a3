import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { available } from './support/needs';
import { CLI, must, pair, type Side, startSide } from './support/waybill';

const START_UP = {
  bash: 'source /usr/share/bash-completion/bash_completion; eval "$(waybill completion bash)"',
  zsh: 'bindkey -e; autoload -Uz compinit; compinit -u -D; eval "$(waybill completion zsh)"',
};

describe.skipIf(!available('shells'))('completion', { timeout: 120_000 }, () => {
  let codex: Side;
  let hermes: Side;
  let env: NodeJS.ProcessEnv;
  let id: string;

  beforeAll(async () => {
    [codex, hermes] = await Promise.all([startSide('codex'), startSide('hermes')]);
    await pair(codex, hermes);
    id = (await hermes.json('send', '--note', '$(touch ran) `touch ran`\n\x1b[2J; touch ran')).transferId.slice(-8);
    await must(codex, 'receive');
    codex.write('plan.md', '# Plan');
    chmodSync(codex.write('bin/waybill', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`), 0o755);
    env = { ...codex.env, TERM: 'vt100', PATH: `${path.join(codex.root, 'bin')}:${codex.env.PATH ?? ''}` };
  }, 120_000);
  afterAll(() => Promise.all([codex.close(), hermes.close()]));

  /** What is typed before Tab, and the word that it should leave. */
  const cases = (): [string, string][] => [
    ['waybill unr', 'unread'],
    ['waybill peer sha', 'share'],
    ['waybill send pl', 'plan.md'],
    ['waybill send plan.md --to h', 'hermes'],
    ['waybill get h', 'hermes:'],
    [`waybill read ${id.slice(0, 2)}`, id],
  ];

  test.each(['bash', 'zsh'] as const)('%s completes commands, files, peers and IDs at a terminal', async (shell) => {
    const inTerminal = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', shell, shell === 'bash' ? '--norc' : '-f'];
    const child = spawn('python3', inTerminal, { env, cwd: codex.root });
    onTestFinished(() => void child.kill());
    let screen = '';
    child.stdout.on('data', (chunk: Buffer) => (screen += chunk.toString()));
    const enter = async (keys: string, expected: RegExp) => {
      screen = '';
      child.stdin.write(`${keys}\n`);
      await expect.poll(() => screen, { timeout: 30_000 }).toMatch(expected);
    };

    await enter(`${START_UP[shell]}; PS1=ready$((1+1))`, /ready2/);
    // Ctrl-A goes to the start of the line, which is then printed and not run.
    for (const [typed, word] of cases()) await enter(`${typed}\t\x01printf '<%s>' `, new RegExp(`<${word}>[^]*ready2`));
    expect(existsSync(path.join(codex.root, 'ran'))).toBe(false);
  });

  test('fish offers the same', () => {
    const asks = cases().map(([typed]) => `complete --do-complete '${typed}'`);
    const script = ['waybill completion fish | source', ...asks].join('\n');
    const printed = execFileSync('fish', ['--no-config', '-c', script], { env, cwd: codex.root, encoding: 'utf8' });
    expect(printed.match(/^[^\t\n]+/gm)).toEqual(cases().map(([, word]) => word));
    expect(existsSync(path.join(codex.root, 'ran'))).toBe(false);
  });
});
