import { deepStrictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as TOML from 'smol-toml';
import { isMap, isScalar, type Pair, parse, parseDocument, stringify } from 'yaml';
import * as z from 'zod';
import type { AgentPlaces } from '../../settings/agents';
import type { ErrorCode } from '../../system/codes';
import { misuse } from '../../system/errors';
import { makeFolder, unlessMissing } from '../../system/files';
import { replaceFile } from '../../system/replace';

/** The name that Waybill's MCP server goes by in an agent's config. */
const SERVER_NAME = 'waybill';
/** Where Codex and Hermes list their MCP servers. */
const SERVERS = 'mcp_servers';

type Table = Record<string, unknown>;

/** One language that agents write their config in. All text has `\n` line ends and no byte-order mark. */
interface Format {
  /** The top-level key of the MCP servers. */
  serversKey: string;
  parse: (text: string) => unknown;
  /** The text with Waybill's entry as it is in `servers`, or gone if it isn't there, and all else left as typed. */
  edit: (text: string, servers: Table) => string;
}

const isContent = (line: string) => !/^\s*(#|$)/.test(line);

/** Where the block that opens at `start` ends. Comments after its last setting belong to whatever follows. */
function blockEnd(lines: string[], start: number, opensNext: (line: string) => boolean): number {
  const next = lines.findIndex((line, index) => index > start && isContent(line) && opensNext(line));
  return lines.slice(0, next < 0 ? undefined : next).findLastIndex(isContent) + 1;
}

/** Splits a text into lines that each keep, or gain, their line end. */
const linesOf = (text: string): string[] => text.replace(/(?<=[^\n])$/, '\n').match(/[^\n]*\n/g) ?? [];

const isHeader = (line: string) => /^\s*\[/.test(line);
const OUR_HEADER = new RegExp(`^\\s*\\[\\s*["']?${SERVERS}["']?\\s*\\.\\s*["']?${SERVER_NAME}["']?\\s*[.\\]]`);

const toml: Format = {
  serversKey: SERVERS,
  parse: (text) => TOML.parse(text, { integersAsBigInt: 'asNeeded' }),
  edit(text, { [SERVER_NAME]: entry }) {
    const lines = linesOf(text);
    for (let start; (start = lines.findIndex((line) => OUR_HEADER.test(line))) >= 0;) {
      const from = lines[start - 1] === '\n' ? start - 1 : start;
      lines.splice(from, blockEnd(lines, start, isHeader) - from);
    }
    if (entry) lines.push(lines.length ? '\n' : '', TOML.stringify({ [SERVERS]: { [SERVER_NAME]: entry } }));
    return lines.join('');
  },
};

/** Hermes reads YAML 1.1, where a bare `on` or `no` is not text. */
const DIALECT = { version: '1.1', logLevel: 'error' } as const;

const indentOf = (line = '') => line.search(/\S|$/);
const pairNamed = (node: unknown, name: string) =>
  isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;

const block = (table: Table, indent: number) =>
  stringify(table, { ...DIALECT, lineWidth: 0 }).replace(/^(?=.)/gm, ' '.repeat(indent));

/** Lines are spliced, because printing the parsed document again would restyle all of it. */
const yaml: Format = {
  serversKey: SERVERS,
  parse: (text): unknown => parse(text, DIALECT) ?? {},
  edit(text, servers) {
    const lines = linesOf(text);
    const spanOf = ({ key }: Pair) => {
      const start = text.slice(0, isScalar(key) ? key.range?.[0] : 0).split('\n').length - 1;
      const indent = indentOf(lines[start]);
      return { start, indent, end: blockEnd(lines, start, (line) => indentOf(line) <= indent) };
    };
    const spliced = (start: number, end: number, added: string) => lines.toSpliced(start, end - start, added).join('');

    const section = pairNamed(parseDocument(text, DIALECT).contents, SERVERS);
    const last = isMap(section?.value) && !section.value.flow ? section.value.items.at(-1) : undefined;
    const isEmpty = Object.keys(servers).length === 0;
    if (!last || isEmpty) {
      const { start, end, indent } = section ? spanOf(section) : { start: lines.length, end: lines.length, indent: 0 };
      return spliced(start, end, isEmpty ? '' : block({ [SERVERS]: servers }, indent));
    }
    const ours = pairNamed(section?.value, SERVER_NAME);
    const { start, end, indent } = spanOf(ours ?? last);
    const entry = servers[SERVER_NAME];
    return spliced(ours ? start : end, end, entry ? block({ [SERVER_NAME]: entry }, indent) : '');
  },
};

const parseJson = (text: string): unknown => JSON.parse(text.trim() || '{}');

const json: Format = {
  serversKey: 'mcpServers',
  parse: parseJson,
  edit(text, servers) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2;
    const config = { ...(parseJson(text) as Table), mcpServers: Object.keys(servers).length ? servers : undefined };
    return JSON.stringify(config, null, indent) + (text.endsWith('}') ? '' : '\n');
  },
};

const FORMATS = { toml, yaml, json };
const BOM = '\uFEFF';
const Mapping = z.record(z.string(), z.unknown());

/** An MCP server's entry. Whatever else is in it, such as approvals and timeouts, is the user's. */
const Entry = z.looseObject({
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  env: Mapping.nullish(),
  env_vars: z.array(z.unknown()).optional(),
});
export type Entry = z.infer<typeof Entry>;

function understand(format: Format, text: string) {
  // Cloning gives every parser's tables the same prototype, so that they compare by content.
  const { [format.serversKey]: section, ...rest } = Mapping.parse(structuredClone(format.parse(text)));
  const { [SERVER_NAME]: entry, ...others } = Mapping.parse(section ?? {});
  return { rest, others, entry: Entry.optional().parse(entry ?? undefined) };
}

/** Waybill's entry in an agent's config, and a way to change that entry and nothing else. */
export function openConfig({ configFile: file, format: language }: Pick<AgentPlaces, 'configFile' | 'format'>) {
  const format = FORMATS[language];
  const bytes = unlessMissing(() => readFileSync(file));
  const orElse = <T>(work: () => T, code: ErrorCode, what: string, fix: string): T => {
    try {
      return work();
    } catch {
      // A parser's message quotes the file, which may hold keys.
      throw misuse(code, `${file} ${what}, so it was left as it is.`, { fix, params: { file } });
    }
  };

  const { saved, text, before } = orElse(
    () => {
      const saved = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
      const text = saved.slice(saved.startsWith(BOM) ? 1 : 0).replaceAll('\r\n', '\n');
      return { saved, text, before: understand(format, text) };
    },
    'agent-config-broken',
    `isn’t valid ${language.toUpperCase()} settings in UTF-8`,
    'Correct it, then try again.',
  );

  function save(entry: Entry | undefined): void {
    if (isDeepStrictEqual(entry, before.entry)) return;
    const edited = orElse(
      () => {
        const edited = format.edit(text, { ...before.others, ...(entry && { [SERVER_NAME]: entry }) });
        deepStrictEqual(understand(format, edited), { ...before, entry });
        return edited;
      },
      'agent-config-unusual',
      'is laid out so that Waybill can’t edit it safely',
      `Give each server under \`${format.serversKey}\` a section of its own, then try again.`,
    );
    const restored = saved.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited;
    makeFolder(path.dirname(file));
    replaceFile(file, (saved.startsWith(BOM) ? BOM : '') + restored, bytes ? undefined : 0o600);
  }

  return { entry: before.entry, otherSettings: before.rest, save };
}
