import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import {
  createJSONRPCErrorResponse,
  createJSONRPCNotification,
  createJSONRPCSuccessResponse,
  JSONRPCErrorCode,
  type JSONRPCID,
  JSONRPCServer,
} from 'json-rpc-2.0';
import type * as z from 'zod';
import { type Input, invoke, isOperationName, type OperationName } from '../../core/api';
import { startWatching } from '../../core/daemon/watch';
import type { Engine } from '../../core/engine';
import { explain, misuse, problemOf, STATUS_OF } from '../../core/system/errors';
import { describeIssue } from '../../core/system/json';
import { cancelRequest, GREETING, initialize } from './protocol';

interface Connection {
  input: Readable;
  write: (message: object) => void;
  signal: AbortSignal;
}

function parsed<T>(schema: z.ZodType<T>, params: unknown): T {
  const result = schema.safeParse(params);
  if (!result.success) throw misuse('bad-input', `${describeIssue(result.error)}.`);
  return result.data;
}

function errorResponse(id: JSONRPCID, error: unknown) {
  const { kind, code, message } = explain(error);
  const number = code === 'bad-input' ? JSONRPCErrorCode.InvalidParams : STATUS_OF[kind];
  return createJSONRPCErrorResponse(id, number, message, problemOf(error));
}

/** JSON-RPC 2.0, a message a line. When the input ends, calls under way are stopped, and still answered. */
export async function serve(engine: Engine, { input, write, signal }: Connection): Promise<void> {
  const running = new Map<AbortController, JSONRPCID | undefined>();
  const cleanUps: (() => unknown)[] = [];

  function begin({ watch }: z.infer<typeof initialize.input>) {
    if (cleanUps.length > 0) throw misuse('already-initialized', '`initialize` has been called already.');
    cleanUps.push(engine.bus.subscribe((event) => write(createJSONRPCNotification(event.type, event))));
    if (watch) cleanUps.push(startWatching(engine).stop);
    return GREETING;
  }

  async function answer(method: string, params: unknown, id: JSONRPCID | undefined): Promise<unknown> {
    if (method === 'initialize') return begin(parsed(initialize.input, params));
    if (cleanUps.length === 0) throw misuse('not-initialized', 'Call `initialize` first.');
    if (!isOperationName(method)) {
      const cancelled = parsed(cancelRequest.input, params).id;
      for (const [stop, its] of running) if (its === cancelled) stop.abort();
      return null;
    }
    const stop = new AbortController();
    running.set(stop, id);
    return invoke(engine, method, params as Input<OperationName>, { signal: stop.signal }).finally(() =>
      running.delete(stop),
    );
  }

  const server = new JSONRPCServer({ errorListener: () => undefined });
  server.mapErrorToJSONRPCErrorResponse = errorResponse;
  for (const method of GREETING.methods) {
    server.addMethodAdvanced(method, async ({ id, params }) => {
      const result = await answer(method, params ?? {}, id);
      return id === undefined ? null : createJSONRPCSuccessResponse(id, result);
    });
  }

  const answering = new Set<Promise<void>>();
  async function receive(line: string) {
    // The library throws on a batch that holds `null`.
    const response = await Promise.resolve(server.receiveJSON(line)).catch(() =>
      createJSONRPCErrorResponse(null, JSONRPCErrorCode.InvalidRequest, 'Invalid Request'),
    );
    if (response) write(response);
  }
  for await (const line of createInterface({ input, signal })) {
    if (!line.trim()) continue;
    const answered: Promise<void> = receive(line.trim()).finally(() => answering.delete(answered));
    answering.add(answered);
  }

  for (const stop of running.keys()) stop.abort();
  await Promise.all(answering);
  for (const cleanUp of cleanUps) await cleanUp();
}
