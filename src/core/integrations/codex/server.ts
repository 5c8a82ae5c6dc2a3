import path from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { spawn } from 'cross-spawn';
import { createJSONRPCErrorResponse, JSONRPCClient, JSONRPCErrorCode, type JSONRPCResponse } from 'json-rpc-2.0';
import * as z from 'zod';
import { forLater } from '../../system/abort';
import { isUnrunnable, refused } from '../../system/errors';
import { describeIssue, parseLines } from '../../system/json';
import { killTree } from '../../system/kill';
import { agentMissing } from '../agents/program';
import { ApprovalRequest, Notification } from './protocol';

const GRACE_MS = 3000;

/** JSON-RPC without its `jsonrpc` field. Both ends number their requests, so only `method` tells one from a response. */
const Message = z.looseObject({ id: z.union([z.string(), z.number()]).optional(), method: z.string().optional() });

export const codexFailed = (detail: string) =>
  refused('codex-failed', `Codex failed: ${detail.replace(/\.?\s*$/, '.')}`, {
    fix: 'Check that `codex` works in a terminal, then try again.',
    params: { detail },
  });

export interface Listener {
  notified: (notification: Notification) => void;
  /** Gives the result to send back. */
  asked: (request: ApprovalRequest) => Promise<object>;
}

export type AppServer = ReturnType<typeof startAppServer>;

/** Starts `codex app-server` and speaks to it, one JSON object a line. */
export function startAppServer(command: string, env: NodeJS.ProcessEnv, listener: Listener) {
  // Codex reads project settings where it starts, and we may be started anywhere, even inside a payload.
  const cwd = path.parse(process.execPath).root;
  // cross-spawn, because npm installs Codex on Windows as a `.cmd`, which Node alone won't start.
  const child = spawn(command, ['app-server'], { env, cwd, stdio: 'pipe', windowsHide: true });
  const { stdin, stdout, stderr } = child as typeof child & Record<'stdin' | 'stdout' | 'stderr', object>;
  const write = (message: object) => void stdin.write(`${JSON.stringify(message)}\n`);
  const client = new JSONRPCClient(write);
  // A broken pipe means that it has ended, which is reported with its own last words.
  stdin.on('error', () => undefined);

  let lastWords = '';
  stderr.setEncoding('utf8').on('data', (chunk: string) => (lastWords = (lastWords + chunk).slice(-500)));

  /** Why Codex is gone, once it is. */
  const ended = new Promise<Error>((resolve) => {
    child.on('error', (error) =>
      resolve(isUnrunnable(error) ? agentMissing('codex', command) : codexFailed(error.message)),
    );
    child.on('close', (code, signal) => {
      const words = stripVTControlCharacters(lastWords).trim();
      resolve(codexFailed(`it ended with ${signal ?? `status ${String(code)}`}${words && `, saying: ${words}`}`));
    });
  });

  async function receive(message: z.infer<typeof Message>) {
    const { id, method } = message;
    if (method === undefined) {
      client.receive(message as unknown as JSONRPCResponse);
    } else if (id === undefined) {
      const { data } = Notification.safeParse(message);
      if (data) listener.notified(data);
    } else {
      const { data } = ApprovalRequest.safeParse(message);
      if (data) write({ id, result: await listener.asked(data) });
      else write(createJSONRPCErrorResponse(id, JSONRPCErrorCode.MethodNotFound, `Waybill can't answer ${method}`));
    }
  }

  const broken = forLater(
    new Promise<never>((_, reject) => {
      createInterface(stdout).on('line', (line) => {
        for (const message of parseLines(line, Message)) receive(message).catch(reject);
      });
      void ended.then(reject);
    }),
  );

  return {
    /** Rejects when Codex ends, or the listener throws. */
    broken,
    notify: (method: string) => write({ method }),
    async request<T>(method: string, params: object | undefined, shape: z.ZodType<T>): Promise<T> {
      const answered = client.request(method, params).then(
        (result) => shape.safeParse(result),
        (error: unknown) => Promise.reject(codexFailed((error as Error).message)),
      );
      const result = await Promise.race([answered, broken]);
      if (result.success) return result.data;
      throw codexFailed(`its answer to ${method} was not understood (${describeIssue(result.error)})`);
    },
    /** Codex saves its thread and leaves when its input closes. One that doesn't is killed. */
    async close(): Promise<void> {
      stdin.end();
      const timers = [
        setTimeout(() => killTree(child, 'SIGTERM'), GRACE_MS),
        setTimeout(() => {
          killTree(child, 'SIGKILL');
          for (const pipe of [stdout, stderr]) pipe.destroy();
        }, 2 * GRACE_MS),
      ];
      await ended;
      timers.forEach(clearTimeout);
    },
  };
}
