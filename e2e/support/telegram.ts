import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const TOKEN = '123456:only-for-the-local-server';
export const CHAT_ID = '4242';

export const FORUM = { id: -100123, type: 'supergroup', title: 'Team', is_forum: true };
export const CHANNEL = { id: -100456, type: 'channel', title: 'Releases', username: 'releases' };
export const GROUP = { id: -789, type: 'group', title: 'Family' };

const CHAT = { id: Number(CHAT_ID), type: 'private', first_name: '민수' };
const DESIGN_TOPIC = { is_topic_message: true, message_thread_id: 17 };
const UPDATES = [
  { message: { chat: CHAT } },
  {},
  { message: { chat: { id: -7, title: 'Strangers' }, message_thread_id: 5 } },
  { message: { chat: FORUM, ...DESIGN_TOPIC, reply_to_message: { forum_topic_created: { name: 'Design' } } } },
  { channel_post: { chat: CHANNEL } },
  { my_chat_member: { chat: GROUP } },
];

const chatWith = (id: unknown) =>
  id === `@${CHANNEL.username}` ? CHANNEL : [CHAT, FORUM, CHANNEL, GROUP].find((chat) => String(chat.id) === id);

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
  /** A group's old ID, and the one that it has since its upgrade. */
  const moves = new Map<unknown, number>();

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
      const chat = chatWith(form.get('chat_id') ?? CHAT_ID);
      const movedTo = moves.get(form.get('chat_id'));
      const topic = form.get('message_thread_id');
      const results: Record<string, unknown> = {
        getMe: { username: 'parcel_bot' },
        getChat: chat,
        getUpdates: UPDATES,
      };
      if (token !== `bot${TOKEN}`) answer(response, 401, { description: 'Unauthorized' });
      else if (!chat) answer(response, 400, { description: 'chat not found' });
      else if (movedTo) answer(response, 400, { parameters: { migrate_to_chat_id: movedTo } });
      else if (topic && (chat !== FORUM || topic === '1')) answer(response, 400, { description: 'thread not found' });
      else if (method === 'sendDocument') await upload(form, response);
      else answer(response, method in results ? 200 : 404, { result: results[method] });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { apiRoot: `http://127.0.0.1:${port}`, posts, fates, methods, moves, stop };
}
