import { JSONRPCClient, JSONRPCServer, JSONRPCServerAndClient, type TypedJSONRPCServerAndClient } from 'json-rpc-2.0';
import type { OperationName } from '../../core/api';
import type { EngineEvent } from '../../core/store/events';
import type { Problem } from '../../core/system/errors';
import type { IpcResult } from '../ipc/outcome';

export type WorkerMethods = Methods<{
  invoke: (call: {
    name: OperationName;
    input: unknown;
    transferId?: string;
    transferIds?: string[];
  }) => IpcResult<unknown>;
  /** With `trialDir`, the engine is a scratch one, and a second engine plays its peer. */
  watch: (options: { trialDir?: string }) => void;
  rescan: () => void;
  stop: () => void;
}>;

/** `waits`: the locks that other processes have long kept the worker waiting for, whenever that changes. */
export type WorkerNews = EngineEvent | { type: 'waits'; waits: Problem[] };

export type MainMethods = Methods<{
  event: (event: WorkerNews) => void;
  trash: (what: { dir: string }) => void;
}>;

type Methods<M extends Record<string, (params: never) => unknown>> = M;
type AnyMethods = WorkerMethods | MainMethods;

/** One end of the line between main and the worker: it serves `Ours` and calls `Theirs`. */
export function openChannel<Ours extends AnyMethods, Theirs extends AnyMethods>(post: (message: unknown) => void) {
  const channel = new JSONRPCServerAndClient(new JSONRPCServer(), new JSONRPCClient(post));
  return channel as TypedJSONRPCServerAndClient<Ours, Theirs>;
}
