import type { Format, Table } from './format';

const serversKey = 'mcpServers';
const parse = (text: string): unknown => JSON.parse(text.trim() || '{}');

export const json: Format = {
  serversKey,
  parse,
  edit(text, servers) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2;
    const config = { ...(parse(text) as Table), [serversKey]: Object.keys(servers).length ? servers : undefined };
    return JSON.stringify(config, null, indent) + (text.endsWith('}') ? '' : '\n');
  },
};
