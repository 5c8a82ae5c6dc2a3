import * as z from 'zod';
import { version } from '../../../package.json';
import { operations } from '../../core/api';
import { EngineEvent } from '../../core/store/events';
import { Problem, STATUS_OF } from '../../core/system/errors';

/** Goes up only when a client that worked would break. */
const PROTOCOL_VERSION = 1;

export const initialize = {
  summary: 'The first call. Notifications start with it; then `list` and `show` rebuild every timeline.',
  input: z.object({
    clientInfo: z.object({ name: z.string() }).optional(),
    watch: z.boolean().default(true).describe('Collect arrivals and retry the outbox, as `waybill watch` does'),
  }),
  output: z.object({
    serverInfo: z.object({ name: z.string(), version: z.string() }),
    protocolVersion: z.literal(PROTOCOL_VERSION),
    methods: z.array(z.string()),
  }),
};

export const cancelRequest = {
  summary: 'Stops a call that is under way, by its request ID. That call still gets its answer.',
  input: z.object({ id: z.union([z.string(), z.number()]) }),
  output: z.null(),
};

const METHODS = { initialize, cancelRequest, ...operations };

export const GREETING: z.infer<typeof initialize.output> = {
  serverInfo: { name: 'waybill', version },
  protocolVersion: PROTOCOL_VERSION,
  methods: Object.keys(METHODS),
};

/** A JSON Schema for each method's params and result, each notification's params, and an error's data. */
export function describeProtocol() {
  const methods = Object.entries(METHODS).map(([name, { summary, input, output }]) => {
    return [name, { summary, params: z.toJSONSchema(input, { io: 'input' }), result: z.toJSONSchema(output) }] as const;
  });
  const notifications = EngineEvent.options.map(
    (event) => [event.shape.type.value, { params: z.toJSONSchema(event) }] as const,
  );
  return {
    protocolVersion: PROTOCOL_VERSION,
    methods: Object.fromEntries(methods),
    notifications: Object.fromEntries(notifications),
    error: { codes: STATUS_OF, data: z.toJSONSchema(Problem) },
  };
}
