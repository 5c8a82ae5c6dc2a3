import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** What Codex posted: the whole conversation so far, tool results included. */
export interface ModelRequest {
  input: { type: string; role?: string; content?: { text?: string }[]; output?: unknown }[];
  tools: { type: string }[];
  /** The body as it came, for looking for a phrase anywhere in it. */
  raw: string;
}

/** The model's answer to one request. After a tool call Codex asks again, which takes the next step. */
export type Step = (response: ServerResponse, request: ModelRequest) => void | Promise<void>;

function emit(response: ServerResponse, type: string, data: object): void {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
}

const streamed =
  (items: (response: ServerResponse) => void | Promise<void>): Step =>
  async (response) => {
    const id = randomUUID();
    emit(response, 'response.created', { response: { id } });
    await items(response);
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    emit(response, 'response.completed', { response: { id, usage } });
    response.end();
  };

/** Streams a message in these parts. A promise among them holds back the rest until it settles. */
export const say = (...parts: (string | Promise<string>)[]) =>
  streamed(async (response) => {
    const item = { type: 'message', role: 'assistant', id: randomUUID() };
    emit(response, 'response.output_item.added', { item: { ...item, content: [] } });
    let whole = '';
    for (const part of parts) {
      const delta = await part;
      whole += delta;
      emit(response, 'response.output_text.delta', { delta });
    }
    emit(response, 'response.output_item.done', { item: { ...item, content: [{ type: 'output_text', text: whole }] } });
  });

/** Gives an answer as several messages, each of which says what phase it is. */
export const sayInPhases = (...messages: [phase: string, text: string][]) =>
  streamed((response) => {
    for (const [phase, text] of messages) {
      const item = { type: 'message', role: 'assistant', id: randomUUID(), phase };
      emit(response, 'response.output_item.done', { item: { ...item, content: [{ type: 'output_text', text }] } });
    }
  });

const call = (tool: { name: string; namespace?: string }, args: object) =>
  streamed((response) => {
    const item = { type: 'function_call', call_id: randomUUID(), ...tool, arguments: JSON.stringify(args) };
    emit(response, 'response.output_item.done', { item });
  });

/** Runs a shell command in the sandbox. */
export const run = (cmd: string) => call({ name: 'exec_command' }, { cmd, login: false });

/** Asks for approval to run a shell command outside the sandbox. */
export const askToRun = (cmd: string, justification: string) =>
  call({ name: 'exec_command' }, { cmd, login: false, sandbox_permissions: 'require_escalated', justification });

/** Calls a tool of the MCP server that is registered as `waybill`. */
export const callTool = (name: string, args: object) => call({ name, namespace: 'mcp__waybill' }, args);

/** Ends the turn without a word. */
export const sayNothing = streamed(() => undefined);

/** Never answers. */
export const hang = streamed(() => new Promise(() => undefined));

export const fail =
  (status: number, message: string): Step =>
  (response) => {
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }));
  };

/** Chooses the step once the request is known. */
export const decide =
  (choose: (request: ModelRequest) => Step): Step =>
  (response, request) =>
    choose(request)(response, request);

/** What the latest tool call gave back to the model. */
export function toolOutput({ input }: Pick<ModelRequest, 'input'>): string {
  const output = input.findLast((item) => item.type === 'function_call_output')?.output;
  return typeof output === 'string' ? output : JSON.stringify(output ?? null);
}

/** A stand-in for the Responses API. A request beyond its script fails the turn. */
export async function startModel() {
  const steps: Step[] = [];
  const requests: ModelRequest[] = [];
  const server = createServer((incoming, response) => {
    if (incoming.url !== '/v1/responses') return void response.writeHead(404).end();
    void text(incoming).then((raw) => {
      const request = { ...(JSON.parse(raw) as Omit<ModelRequest, 'raw'>), raw };
      requests.push(request);
      return (steps.shift() ?? fail(400, 'The script has no more steps.'))(response, request);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Everything that Codex has posted since the script was set. */
    requests,
    /** Sets the answers to the next requests, in order. */
    script: (...next: Step[]) => {
      requests.length = 0;
      steps.splice(0, steps.length, ...next);
    },
    close: () => server.close().closeAllConnections(),
  };
}
