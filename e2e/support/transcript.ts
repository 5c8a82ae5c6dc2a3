import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { Side } from './waybill';

/*
 * Runs the `console` blocks of a page. `desk$ COMMAND` is typed into a shell on that side, and must exit with 0, or as
 * its `# exits N` says. The lines under it must be in its output, in order. In them `…` stands for anything, and an ID
 * or a fingerprint stands for the real one from then on.
 */

export interface Step {
  side: string;
  command: string;
  status: number;
  output: string[];
}

const PLACEHOLDER = /(\b[0-9a-f]{8}\b(?:-…)?)/g;

function stepsIn(section: string): Step[] {
  const steps: Step[] = [];
  const blocks = [...section.matchAll(/^```console\n(.*?)^```/gms)];
  for (const line of blocks.flatMap(([, block = '']) => block.split('\n')).filter(Boolean)) {
    const [, side, command = '', status = '0'] = /^(\w+)\$ (.*?)(?: +# exits (\d))?$/.exec(line) ?? [];
    if (side) steps.push({ side, command, status: Number(status), output: [] });
    else steps.at(-1)?.output.push(line);
  }
  return steps;
}

/** The steps under each of a page's second-level headings. */
export function transcriptsOf(page: string): Map<string, Step[]> {
  const sections = page.split(/^## /m).slice(1);
  return new Map(sections.map((section) => [section.slice(0, section.indexOf('\n')), stepsIn(section)]));
}

const literally = (words: string) =>
  words
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replaceAll('…', '.*')
    .replace(/ +/g, ' +');

async function runInShell(side: Side, command: string) {
  const shell = spawn('sh', ['-c', `exec 2>&1; ${command}`], {
    env: side.env,
    cwd: side.root,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(shell.stdout), once(shell, 'exit')]);
  return { output, status: shell.exitCode };
}

/** Gives a function that plays one step, and throws if it doesn't go as the page says. */
export function openTranscript() {
  const realValues = new Map<string, string>();
  const withRealValues = (line: string) => line.replace(PLACEHOLDER, (shown) => realValues.get(shown) ?? shown);

  function matches(shown: string, line: string): boolean {
    const unknown: string[] = [];
    const parts = shown.split(PLACEHOLDER).map((part, index) => {
      if (index % 2 === 0) return literally(part);
      if (realValues.has(part)) return realValues.get(part);
      unknown.push(part);
      return '([0-9a-f]{8}(?:-[0-9a-f]+)*)';
    });
    const match = new RegExp(parts.join('')).exec(line);
    if (match) unknown.forEach((part, index) => realValues.set(part, match[index + 1] ?? ''));
    return match !== null;
  }

  return async (side: Side, step: Step): Promise<void> => {
    const { output, status } = await runInShell(side, withRealValues(step.command));
    const fault = (what: string) => new Error(`${step.side}$ ${step.command}\n${what}. It printed:\n${output}`);
    if (status !== step.status) throw fault(`exited with ${String(status)}`);
    const lines = output.split('\n');
    for (const shown of step.output) {
      const found = lines.findIndex((line) => matches(shown, line));
      if (found < 0) throw fault(`did not print "${shown}"`);
      lines.splice(0, found + 1);
    }
  };
}
