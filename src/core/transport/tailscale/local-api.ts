import { closeSync, openSync, writeFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { type IncomingMessage, request, type RequestOptions } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { hasCode } from '../../system/errors';
import { pumpInto } from '../upload';
import {
  ANSWER_MS,
  API,
  type Api,
  callerIn,
  connectedSelf,
  type Daemon,
  inboxCalls,
  parseAnswer,
  parseStatus,
  prepareToResume,
} from './daemon';
import { dialFault, localFault, notOperator, tailscaleStopped, unexpectedAnswer, uploadFault } from './problems';

export type Endpoint = { socketPath: string } | { port: number; token: string };

const SYSTEM = process.platform === 'linux' ? 'linux' : 'macos';

const Targets = z.array(z.object({ Node: z.object({ StableID: z.string() }) })).nullable();

/** The daemon through its own socket, as on Linux and macOS. */
export function localApi(endpoint: Endpoint): Daemon {
  const api: Api = {
    async *call(path, { method, signal } = {}) {
      const { call, response } = openCall(endpoint, path, { method, signal, timeout: signal ? 0 : ANSWER_MS });
      call.end();
      const answer = await response;
      if (succeeded(answer)) {
        yield* bodyOf(answer);
        return;
      }
      const failure = await failureOf(answer);
      // A daemon that is logged out or down fails in many words, and its status tells which.
      if (answer.statusCode === 500 && path !== 'status') connectedSelf(await status());
      throw localFault(failure, SYSTEM) ?? unexpectedAnswer(failure);
    },
    save: (path, file, onProgress) => download(endpoint, path, file, onProgress),
  };
  const status = async () => parseStatus(await text(api.call('status')));

  return {
    ...inboxCalls(api),
    status,
    targets: async () =>
      parseAnswer(await text(api.call('file-targets')), Targets)?.map(({ Node }) => Node.StableID) ?? [],

    leastVersion: '1.70', // For `whois` of a TCP connection.
    followsGrowingFile: true,
    async put(peer, upload) {
      // A growing file goes in chunks, with no length. Taildrop never shows one that is cut.
      const size = upload.growing ? undefined : (await stat(upload.file)).size;
      if (size !== undefined) await prepareToResume(api, peer, size, upload.signal);
      const path = `file-put/${encodeURIComponent(peer.nodeId)}/${encodeURIComponent(upload.name)}`;
      // Without keep-alive, a daemon that refuses early hangs up before we can read why.
      const headers = { ...(size !== undefined && { 'content-length': size }), connection: 'keep-alive' };
      const { call, response } = openCall(endpoint, path, { method: 'PUT', headers, signal: upload.signal });
      // The daemon can ask the peer what it has while the first bytes are still to come.
      call.flushHeaders();
      const answered = response.then(async (answer) => {
        if (!succeeded(answer)) throw uploadFault(peer.node, await failureOf(answer), SYSTEM);
      });
      await Promise.all([answered, pumpInto(call, upload)]).finally(() => {
        // Once its answer has been read, a keep-alive request no longer closes its socket.
        call.destroy().socket?.destroy();
      });
    },

    whois: (from) => callerIn(text(api.call(`whois?proto=tcp&addr=${encodeURIComponent(from)}`))),

    async dial(address, port, signal) {
      const headers = { connection: 'upgrade', upgrade: 'ts-dial', 'dial-host': address, 'dial-port': port };
      const { call, response } = openCall(endpoint, 'dial', { method: 'POST', headers, signal });
      const upgraded = new Promise<Duplex>((resolve) => call.end().once('upgrade', (_, socket) => resolve(socket)));
      // Even a 200 is a failure: it says that the address is not on the tailnet.
      const failed = response.then(async (answer) => {
        const { socket } = answer;
        throw dialFault(await failureOf(answer).finally(() => socket.destroy()), SYSTEM);
      });
      const stream = await Promise.race([upgraded, failed]).finally(() => signal.throwIfAborted());
      return { stream, opened: Promise.resolve() };
    },
  };
}

const addressOf = (endpoint: Endpoint) =>
  'socketPath' in endpoint ? { path: endpoint.socketPath } : { host: '127.0.0.1', port: endpoint.port };

const headersFor = (endpoint: Endpoint) => ({
  host: 'local-tailscaled.sock',
  ...('token' in endpoint && { authorization: `Basic ${btoa(`:${endpoint.token}`)}` }),
});

function connectionFault(error: unknown): Error {
  if (hasCode(error, 'EACCES', 'EPERM')) return notOperator(SYSTEM);
  const isGone = hasCode(error, 'ENOENT', 'ENOTDIR', 'ENOTSOCK', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE');
  return isGone ? tailscaleStopped('absent') : unexpectedAnswer(String(error));
}

/** The caller writes any body, and ends the call. */
function openCall(endpoint: Endpoint, path: string, options: RequestOptions) {
  const call = request({
    ...options,
    path: `${API}${path}`,
    headers: { ...(options.headers as object), ...headersFor(endpoint) },
    createConnection: () => connect(addressOf(endpoint)).setTimeout(options.timeout ?? 0),
  });
  const response = new Promise<IncomingMessage>((resolve, reject) => {
    call.on('response', resolve);
    call.on('error', (error) => reject(connectionFault(error)));
    call.on('timeout', () => {
      reject(tailscaleStopped('silent'));
      call.destroy();
    });
  });
  return { call, response };
}

async function* bodyOf(response: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* response;
  } catch (error) {
    throw connectionFault(error);
  }
}

const succeeded = ({ statusCode = 500 }: IncomingMessage) => statusCode < 300;

/** A failure in the words that the `tailscale` command would use. */
const failureOf = async (response: IncomingMessage) =>
  `${response.statusCode ?? ''} ${response.statusMessage ?? ''}: ${await text(bodyOf(response))}`;

const BLANK_LINE = '\r\n\r\n';

/**
 * Saves a LocalAPI answer to a file. Node's HTTP client allocates afresh for every 64 kB, which costs 2 s more
 * of CPU for each GiB, so this reads the socket into one buffer. In HTTP/1.0 the body is simply all that follows the head.
 */
async function download(endpoint: Endpoint, path: string, file: string, onProgress?: (bytes: number) => void) {
  const fd = openSync(file, 'w', 0o600);
  const buffer = Buffer.allocUnsafe(2 ** 20);
  let head = '';
  let bytes = 0;

  function take(chunk: Buffer): void {
    let body = chunk;
    if (!head.endsWith(BLANK_LINE)) {
      const text = head + chunk.toString('latin1');
      const length = text.includes(BLANK_LINE) ? text.indexOf(BLANK_LINE) + BLANK_LINE.length : text.length;
      body = chunk.subarray(length - head.length);
      head = text.slice(0, length);
    }
    writeFileSync(fd, body);
    bytes += body.length;
    onProgress?.(bytes);
  }

  await new Promise<void>((resolve, reject) => {
    const fail = (error: Error) => {
      reject(error);
      socket.destroy();
    };
    const callback = (length: number) => {
      try {
        take(buffer.subarray(0, length));
      } catch (error) {
        fail(error as Error);
      }
      return true;
    };
    const socket = connect({ ...addressOf(endpoint), onread: { buffer, callback } })
      .setTimeout(ANSWER_MS, () => fail(tailscaleStopped('silent')))
      .on('error', (error) => fail(connectionFault(error)))
      .on('close', () => resolve());
    const headers = Object.entries(headersFor(endpoint)).map(([name, value]) => `${name}: ${value}`);
    socket.write([`GET ${API}${path} HTTP/1.0`, ...headers].join('\r\n') + BLANK_LINE);
  }).finally(() => closeSync(fd));

  const [, status = ''] = /^\S+ (.*)/.exec(head) ?? [];
  if (!status.startsWith('200')) throw unexpectedAnswer(status);
  return bytes;
}
