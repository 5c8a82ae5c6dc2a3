import { isMap, isScalar, type Pair, parse, parseDocument, stringify } from 'yaml';
import { blockEnd, type Format, linesOf, SERVER_NAME, type Table } from './format';

const serversKey = 'mcp_servers';

/** Hermes reads YAML 1.1, where a bare `on` or `no` is not text. */
const DIALECT = { version: '1.1', logLevel: 'error' } as const;

const indentOf = (line = '') => line.search(/\S|$/);
const pairNamed = (node: unknown, name: string) =>
  isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;

const block = (table: Table, indent: number) =>
  stringify(table, { ...DIALECT, lineWidth: 0 }).replace(/^(?=.)/gm, ' '.repeat(indent));

/** Lines are spliced, because printing the parsed document again would restyle all of it. */
export const yaml: Format = {
  serversKey,
  parse: (text): unknown => parse(text, DIALECT) ?? {},
  edit(text, servers) {
    const lines = linesOf(text);
    const spanOf = ({ key }: Pair) => {
      const start = text.slice(0, isScalar(key) ? key.range?.[0] : 0).split('\n').length - 1;
      const indent = indentOf(lines[start]);
      return { start, indent, end: blockEnd(lines, start, (line) => indentOf(line) <= indent) };
    };
    const spliced = (start: number, end: number, added: string) => lines.toSpliced(start, end - start, added).join('');

    const section = pairNamed(parseDocument(text, DIALECT).contents, serversKey);
    const last = isMap(section?.value) && !section.value.flow ? section.value.items.at(-1) : undefined;
    const isEmpty = Object.keys(servers).length === 0;
    if (!last || isEmpty) {
      const { start, end, indent } = section ? spanOf(section) : { start: lines.length, end: lines.length, indent: 0 };
      return spliced(start, end, isEmpty ? '' : block({ [serversKey]: servers }, indent));
    }
    const ours = pairNamed(section?.value, SERVER_NAME);
    const { start, end, indent } = spanOf(ours ?? last);
    const entry = servers[SERVER_NAME];
    return spliced(ours ? start : end, end, entry ? block({ [SERVER_NAME]: entry }, indent) : '');
  },
};
