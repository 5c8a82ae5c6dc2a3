import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** What an agent posted. `result` is its last message, which after a tool call holds what the tool gave back. */
export interface ChatRequest {
  raw: string;
  result: string;
}

type Said = { say: string } | { tool: string; input: object };

/** The model's answer to one request: words, a tool call, or an error from the provider. */
export type Move = Said | { fail: string };
export type Script = (Move | ((request: ChatRequest) => Move))[];

function chatCompletion(response: ServerResponse, move: Said, stream: boolean) {
  const calls = 'tool' in move && [
    {
      index: 0,
      id: randomUUID(),
      type: 'function',
      function: { name: move.tool, arguments: JSON.stringify(move.input) },
    },
  ];
  const message = { role: 'assistant', ...('say' in move ? { content: move.say } : { tool_calls: calls }) };
  const choice = { index: 0, [stream ? 'delta' : 'message']: message, finish_reason: calls ? 'tool_calls' : 'stop' };
  const body = JSON.stringify({ id: randomUUID(), model: 'scripted', created: 0, choices: [choice] });
  response.writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json' });
  response.end(stream ? `data: ${body}\n\ndata: [DONE]\n\n` : body);
}

function anthropicMessage(response: ServerResponse, move: Said) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta, stop] =
    'say' in move
      ? [{ type: 'text', text: '' }, { type: 'text_delta', text: move.say }, 'end_turn']
      : [
          { type: 'tool_use', id: `toolu_${randomUUID()}`, name: move.tool, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(move.input) },
          'tool_use',
        ];
  const events = {
    message_start: {
      message: { id: randomUUID(), type: 'message', role: 'assistant', model: 'scripted', content: [], usage },
    },
    content_block_start: { index: 0, content_block: block },
    content_block_delta: { index: 0, delta },
    content_block_stop: { index: 0 },
    message_delta: { delta: { stop_reason: stop }, usage },
    message_stop: {},
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [type, data] of Object.entries(events)) {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  }
  response.end();
}

/** A stand-in for the Chat Completions API, which Hermes Agent uses, and the Messages API, which Claude Code uses. */
export async function startChatModel() {
  const moves: Script = [];
  const requests: ChatRequest[] = [];

  function nextMove(raw: string, messages: { role: string }[]): Move {
    const request = { raw, result: JSON.stringify(messages.findLast(({ role }) => role !== 'system')) };
    requests.push(request);
    const [move = { fail: 'The script has no more steps.' }] = moves;
    // Agents retry, so a failure stays.
    if (!('fail' in move)) moves.shift();
    return typeof move === 'function' ? move(request) : move;
  }

  const server = createServer((incoming, response) => {
    const api = /^\/v1\/(chat\/completions|messages)(\?|$)/.exec(incoming.url ?? '')?.[1];
    if (!api) return void response.writeHead(404).end();
    void text(incoming).then((raw) => {
      const body = JSON.parse(raw) as { messages: { role: string }[]; tools?: unknown[]; stream?: boolean };
      // A request with no tools is the agent's own housekeeping, such as naming the session.
      const move = body.tools?.length ? nextMove(raw, body.messages) : { say: 'Untitled' };
      if ('fail' in move) {
        const error = { type: 'invalid_request_error', message: move.fail };
        response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
      } else if (api === 'messages') anthropicMessage(response, move);
      else chatCompletion(response, move, body.stream ?? false);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Everything that the agent has posted since the script was set. */
    requests,
    /** Sets the answers to the next requests, in order. */
    script: (...next: Script) => {
      requests.length = 0;
      moves.splice(0, moves.length, ...next);
    },
    close: () => server.close().closeAllConnections(),
  };
}
