/** The name that Waybill's MCP server goes by in an agent's config. */
export const SERVER_NAME = 'waybill';

export type Table = Record<string, unknown>;

/** One language that agents write their config in. All text has `\n` line ends and no byte-order mark. */
export interface Format {
  /** The top-level key of the MCP servers. */
  serversKey: string;
  parse: (text: string) => unknown;
  /** The text with Waybill's entry as it is in `servers`, or gone if it isn't there, and all else left as typed. */
  edit: (text: string, servers: Table) => string;
}

const isContent = (line: string) => !/^\s*(#|$)/.test(line);

/** Where the block that opens at `start` ends. Comments after its last setting belong to whatever follows. */
export function blockEnd(lines: string[], start: number, opensNext: (line: string) => boolean): number {
  const next = lines.findIndex((line, index) => index > start && isContent(line) && opensNext(line));
  return lines.slice(0, next < 0 ? undefined : next).findLastIndex(isContent) + 1;
}

/** Splits a text into lines that each keep, or gain, their line end. */
export const linesOf = (text: string): string[] => text.replace(/(?<=[^\n])$/, '\n').match(/[^\n]*\n/g) ?? [];
