import { type ClientRequest, type IncomingMessage, request, type RequestOptions } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { hasCode } from '../../system/errors';
import type { Endpoint } from './find';
import { notOperator, tailscaleStopped } from './problems';

/** How long the daemon may say nothing, in a call that has no limit of its own. */
export const ANSWER_MS = 10_000;

export const API = '/localapi/v0/';

export const addressOf = (endpoint: Endpoint) =>
  'socketPath' in endpoint ? { path: endpoint.socketPath } : { host: '127.0.0.1', port: endpoint.port };

export const headersFor = (endpoint: Endpoint) => ({
  host: 'local-tailscaled.sock',
  ...('token' in endpoint && { authorization: `Basic ${btoa(`:${endpoint.token}`)}` }),
});

export const connectionFault = (error: unknown) =>
  hasCode(error, 'EACCES', 'EPERM') ? notOperator() : tailscaleStopped('absent');

interface Call {
  request: ClientRequest;
  response: Promise<IncomingMessage>;
}

/** Opens a LocalAPI call. The caller writes any body, and ends the request. */
export function openCall(endpoint: Endpoint, path: string, options: RequestOptions): Call {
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
  return { request: call, response };
}

export function bodyOf(response: IncomingMessage): Promise<string> {
  return text(response).catch(() => Promise.reject(tailscaleStopped('absent')));
}

export const succeeded = ({ statusCode = 500 }: IncomingMessage) => statusCode < 300;

/** A failure in the words that the `tailscale` command would use. */
export const failureOf = async (response: IncomingMessage) =>
  `${response.statusCode ?? ''} ${response.statusMessage ?? ''}: ${await bodyOf(response)}`;
