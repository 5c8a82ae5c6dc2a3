import { JSONRPCClient, type JSONRPCResponse, type TypedJSONRPCClient } from 'json-rpc-2.0';
import type { RowMethods } from '../rows/rows-worker';

export type Reader = TypedJSONRPCClient<RowMethods>;

/** Starts a worker for one file. Ending it frees the file's memory, and stops work that would never finish. */
export function startReader(): { reader: Reader; end: () => void } {
  const worker = new Worker('rows-worker.js', { type: 'module' });
  const reader: Reader = new JSONRPCClient((request) => worker.postMessage(request));
  worker.onmessage = ({ data }: MessageEvent<JSONRPCResponse>) => reader.receive(data);
  return { reader, end: () => worker.terminate() };
}
