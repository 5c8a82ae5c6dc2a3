import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { JSONRPCClient, type JSONRPCResponse } from 'json-rpc-2.0';
import type { OperationName, Output } from '../../src/core/api';
import type { EngineEvent } from '../../src/core/store/events';
import type { Side } from './waybill';

/** A client of a side's `waybill serve`, with every notification that it has had. */
export function connectClient(side: Side) {
  const child = side.spawn('serve');
  const client = new JSONRPCClient((message) => void child.stdin?.write(`${JSON.stringify(message)}\n`));
  const events: EngineEvent[] = [];
  createInterface(child.stdout as NodeJS.ReadableStream).on('line', (line) => {
    const message = JSON.parse(line) as JSONRPCResponse | { params: EngineEvent };
    if ('params' in message) events.push(message.params);
    else client.receive(message);
  });
  return {
    client,
    events,
    call: async <N extends OperationName>(name: N | 'initialize' | 'cancelRequest', params?: object) =>
      (await client.request(name, params)) as Output<N>,
    leave: async () => {
      child.stdin?.end();
      await once(child, 'close');
      return child.exitCode;
    },
  };
}
