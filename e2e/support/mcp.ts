import { Client, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/client/stdio';
import { CLI, type Side } from './waybill';

const CODEX_LIMIT_BYTES = 10_000;

export type Agent = Awaited<ReturnType<typeof connectAgent>>;

/** The official MCP client, on a side's `waybill mcp` or on a server as an agent's config describes it. */
export async function connectAgent(
  side: Side,
  server: StdioServerParameters = {
    command: process.execPath,
    args: [CLI, 'mcp'],
    env: side.env as Record<string, string>,
  },
  options?: ClientOptions,
) {
  const client = new Client({ name: 'test', version: '1' }, options);
  await client.connect(
    new StdioClientTransport({ ...server, env: { HOME: side.root, ...server.env }, cwd: side.root }),
  );
  return {
    client,
    /** The result's JSON, with all its `text` and whatever is `attached` after that. */
    async use(name: string, input: Record<string, unknown> = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      const [first, attached] = content;
      const text = first?.type === 'text' ? first.text : '';
      const bytes = Buffer.byteLength(content.map((block) => (block.type === 'text' ? block.text : '')).join(''));
      if (bytes > CODEX_LIMIT_BYTES) throw new Error(`Codex would cut the ${bytes} bytes that \`${name}\` gave.`);
      const json = (text.startsWith('{') ? JSON.parse(text) : {}) as { transferId?: string; [key: string]: unknown };
      return Object.assign(json, { text, attached, isError });
    },
  };
}
