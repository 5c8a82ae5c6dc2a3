import { createServer, type IncomingMessage, request, type RequestOptions, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

/* HTTP/1.1 on a connection whose other end is already proven. docs/protocol.md lists the requests. */

export const PATHS = { ping: '/v1', envelopes: '/v1/envelopes/', call: '/v1/call', borrow: '/v1/borrow' };
export const UPGRADE = { connection: 'upgrade', upgrade: 'waybill' };
export const NAME_HEADER = 'waybill-name';

const MAX_HEAD_BYTES = 2048;

export const MOST_CONNECTIONS = { unproven: 64, perPeer: 32 };

/** Connections with a limit. The oldest makes room, so those who sit and wait can't keep a newcomer out. */
export function limited(most: number) {
  const sockets = new Set<Duplex>();
  const remove = (socket: Duplex) => void sockets.delete(socket);
  function add(socket: Duplex): void {
    const [oldest] = sockets.add(socket.once('close', () => remove(socket)));
    if (oldest && sockets.size > most) remove(oldest.destroy());
  }
  return { add, remove };
}

export interface Handlers {
  /** Must end the response, and never throw. */
  request?: (request: IncomingMessage, response: ServerResponse) => Promise<void>;
  /** Takes the connection over. */
  upgrade?: (request: IncomingMessage) => void;
}

/** Answers one request at a time, and closes the connection when the next is not all there within `patienceMs`. */
export function serveHttp(socket: Duplex, patienceMs: number, handlers: Handlers): void {
  const close = () => void socket.destroy();
  let waiting: NodeJS.Timeout | undefined;
  const awaitRequest = () => (waiting = setTimeout(close, patienceMs).unref());
  /** False for a request that was sent before the last one was answered, since those could pile up. */
  function begin(): boolean {
    const isInTurn = waiting !== undefined;
    clearTimeout(waiting);
    waiting = undefined;
    return isInTurn;
  }

  awaitRequest();
  createServer({ maxHeaderSize: MAX_HEAD_BYTES, keepAliveTimeout: 0 })
    .on('request', (request, response) => {
      if (begin() && handlers.request) void handlers.request(request, response).then(awaitRequest);
      else close();
    })
    .on('upgrade', (request: IncomingMessage) => (begin() && handlers.upgrade ? handlers.upgrade(request) : close()))
    .emit('connection', socket);
}

/** The head of an answer, for a connection that HTTP no longer manages. */
export function answerHead(status: number): string {
  const headers = status === 101 ? UPGRADE : status < 200 ? {} : { connection: 'close', 'content-length': 0 };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return [`HTTP/1.1 ${status} -`, ...lines, '', ''].join('\r\n');
}

/** Closes once the answer has left, without waiting for the other side to agree. */
export const answerAndClose = (socket: Duplex, status: number) =>
  void socket.end(answerHead(status), () => socket.destroy());

export class Silence extends Error {}

/**
 * Starts a request, which the caller must end. The other side may take as long as it needs while it says
 * `102 Processing`; otherwise the answer fails with {@link Silence} after `patienceMs`. No answer has a body.
 */
export function ask(options: RequestOptions, patienceMs: number) {
  const outgoing = request({ host: 'waybill', maxHeaderSize: MAX_HEAD_BYTES, ...options });
  let silence: NodeJS.Timeout | undefined;
  const answer = new Promise<IncomingMessage>((resolve, reject) => {
    const startWaiting = () => (silence = setTimeout(() => outgoing.destroy(new Silence()), patienceMs));
    outgoing
      .once('socket', startWaiting)
      .on('information', () => silence?.refresh())
      .on('error', reject)
      .on('upgrade', (response, socket, head) => {
        socket.unshift(head);
        resolve(response);
      })
      .on('response', (response) => {
        const isWhole = response.statusCode === 204 || options.method === 'HEAD';
        resolve(isWhole ? response.resume() : response.destroy());
      });
  }).finally(() => clearTimeout(silence));
  return { outgoing, answer };
}

/** Asks for the connection to be turned over to another use, and gives the status: 101 if it was. */
export async function askUpgrade(socket: Duplex, path: string, patienceMs: number): Promise<number> {
  const createConnection = (() => socket) as RequestOptions['createConnection'];
  const { outgoing, answer } = ask({ method: 'POST', path, headers: UPGRADE, createConnection }, patienceMs);
  outgoing.end();
  return (await answer).statusCode ?? 0;
}
