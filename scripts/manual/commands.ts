import type { Command, Option } from 'commander';
import { TOOLS } from '../../src/cli/mcp/server';
import { buildProgram } from '../../src/cli/program';
import { openSession } from '../../src/cli/session';
import { capitalised, code, table } from './table';

export const PROGRAM = buildProgram(openSession());

const shownIn = (parent: Command) =>
  parent.commands.filter((command) => parent.createHelp().visibleCommands(parent).includes(command));

const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? shownIn(command).flatMap(leavesOf) : [command];

const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

function usageOf(command: Command): string {
  const words = command.registeredArguments.map((argument) => {
    const name = `${argument.name().toUpperCase()}${argument.variadic ? '…' : ''}`;
    return argument.required ? name : `[${name}]`;
  });
  return [nameOf(command), ...words].join(' ');
}

const flagsOf = ({ flags }: Option) =>
  flags.replace(/<(.+)>|\[.+\]/, (value, required?: string) => (required ?? value).toUpperCase());

/** The options of one command. Those that it shares with an earlier one, word for word, take a single row. */
function optionRows(command: Command, earlier: Command[]): string[][] {
  const options = command.options.filter(({ long, hidden }) => long !== '--json' && !hidden);
  const sharedWith = (other: Command) =>
    options.filter(({ flags, description }) =>
      other.options.some((option) => option.flags === flags && option.description === description),
    );
  const model = earlier.find((other) => sharedWith(other).length > 2);
  const shared = model ? sharedWith(model) : [];
  const rows = options
    .filter((option) => !shared.includes(option))
    .map((option) => ['', code(flagsOf(option)), capitalised(option.description)]);
  if (!model) return rows;
  const flags = shared.map(({ long = '' }) => code(long)).join(', ');
  return [...rows, ['', '', `As for ${code(nameOf(model))}: ${flags}`]];
}

/** Every command and option, under the headings and in the words of `--help`. */
export function commandTables(): string {
  const all = leavesOf(PROGRAM);
  const rowsOf = (command: Command) => [
    [code(usageOf(command)), '', capitalised(command.description())],
    ...optionRows(command, all.slice(0, all.indexOf(command))),
  ];
  const headings = new Set(shownIn(PROGRAM).map((command) => command.helpGroup()));
  const sections = [...headings].map((heading) => {
    const commands = shownIn(PROGRAM).filter((command) => command.helpGroup() === heading);
    const rows = commands.flatMap(leavesOf).flatMap(rowsOf);
    return `## ${heading.replace(':', '')}\n\n${table(['Command', 'Option', 'Does'], rows)}`;
  });
  return sections.join('\n\n');
}

export function toolTable(): string {
  const rows = Object.entries(TOOLS).map(([name, { input, annotations }]) => [
    code(name),
    Object.keys(input.shape).map(code).join(', '),
    annotations.destructiveHint === true || annotations.openWorldHint === true ? 'Yes' : 'No',
  ]);
  return table(['Tool', 'Arguments', 'Codex asks first'], rows);
}
