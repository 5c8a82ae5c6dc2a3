import { parse, stringify } from 'smol-toml';
import { blockEnd, type Format, linesOf, SERVER_NAME } from './format';

const serversKey = 'mcp_servers';
const isHeader = (line: string) => /^\s*\[/.test(line);
const OUR_HEADER = new RegExp(`^\\s*\\[\\s*["']?${serversKey}["']?\\s*\\.\\s*["']?${SERVER_NAME}["']?\\s*[.\\]]`);

export const toml: Format = {
  serversKey,
  parse: (text) => parse(text, { integersAsBigInt: 'asNeeded' }),
  edit(text, { [SERVER_NAME]: entry }) {
    const lines = linesOf(text);
    for (let start; (start = lines.findIndex((line) => OUR_HEADER.test(line))) >= 0;) {
      const from = lines[start - 1] === '\n' ? start - 1 : start;
      lines.splice(from, blockEnd(lines, start, isHeader) - from);
    }
    if (entry) lines.push(lines.length ? '\n' : '', stringify({ [serversKey]: { [SERVER_NAME]: entry } }));
    return lines.join('');
  },
};
