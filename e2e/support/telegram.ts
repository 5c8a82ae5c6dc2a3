import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const TOKEN = '123456:only-for-the-local-server';
export const CHAT_ID = '4242';

const CHAT = { id: Number(CHAT_ID), first_name: '민수' };
const RESULTS: Record<string, unknown> = {
  getMe: { username: 'parcel_bot' },
  getChat: CHAT,
  getUpdates: [{ message: { chat: CHAT } }, {}, { message: { chat: { id: -7, title: 'Strangers' } } }],
};

interface Post {
  name: string;
  bytes: Buffer;
  fields: Record<string, unknown>;
  at: number;
}

/** What becomes of an upload. With `lose-answer` and `crash` it is posted, and the sender isn't told. */
type Fate = 'post' | 'refuse' | 'lose-answer' | 'crash' | { retryAfter: number };

function answer(response: ServerResponse, status: number, body: object) {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ ok: status === 200, ...body }));
}

/** The few Bot API methods that Waybill uses, on loopback. It stops when the test ends. */
export async function startBotServer() {
  const posts: Post[] = [];
  const fates: Fate[] = [];
  const methods: string[] = [];

  async function upload(form: FormData, response: ServerResponse) {
    const fate = fates.shift() ?? 'post';
    if (typeof fate === 'object') {
      answer(response, 429, { parameters: { retry_after: fate.retryAfter } });
      return;
    }
    if (fate === 'refuse') {
      answer(response, 403, { description: `Forbidden: /bot${TOKEN} was blocked` });
      return;
    }
    const file = form.get('document') as File;
    form.delete('document');
    const bytes = Buffer.from(await file.arrayBuffer());
    posts.push({ name: file.name, bytes, fields: Object.fromEntries(form), at: performance.now() });
    if (fate === 'lose-answer') response.destroy();
    else answer(response, fate === 'crash' ? 502 : 200, { result: { message_id: posts.length } });
  }

  const server = createServer((request, response) => {
    void buffer(request).then(async (body) => {
      const [, token, method = ''] = request.url?.split('/') ?? [];
      methods.push(method);
      const headers = { 'content-type': request.headers['content-type'] ?? '' };
      const form = await new Response(new Uint8Array(body), { headers }).formData();
      if (token !== `bot${TOKEN}`) answer(response, 401, { description: 'Unauthorized' });
      else if ((form.get('chat_id') ?? CHAT_ID) !== CHAT_ID) answer(response, 400, { description: 'chat not found' });
      else if (method === 'sendDocument') await upload(form, response);
      else answer(response, method in RESULTS ? 200 : 404, { result: RESULTS[method] });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { apiRoot: `http://127.0.0.1:${port}`, posts, fates, methods, stop };
}
