import type * as z from 'zod';
import { quickPass } from '../daemon/pass';
import type { Engine } from '../engine';
import { takeBackRestored } from '../history/trash';
import { restoreAfterPowerCut } from '../inbox/durability';
import type { ReviewCall } from '../review/review';
import { explain, hasCode, misuse } from '../system/errors';
import { describeIssue, UNCOMPILED } from '../system/json';
import type { Operation } from './operation';
import { agentOperations } from './operations/agents';
import { codexOperations } from './operations/codex';
import { historyOperations } from './operations/history';
import { receivingOperations } from './operations/receiving';
import { reviewOperations } from './operations/reviews';
import { sendingOperations } from './operations/sending';
import { setupOperations } from './operations/setup';
import { shareOperations } from './operations/shares';
import { storeOperations } from './operations/store';
import { taskOperations } from './operations/tasks';
import { telegramOperations } from './operations/telegram';
import { viewOperations } from './operations/views';
import { workcopyOperations } from './operations/workcopy';

/** Everything Waybill does. The window, the command line, MCP and JSON-RPC are adapters over this table. */
export const operations = {
  ...setupOperations,
  ...sendingOperations,
  ...receivingOperations,
  ...shareOperations,
  ...historyOperations,
  ...storeOperations,
  ...viewOperations,
  ...workcopyOperations,
  ...reviewOperations,
  ...taskOperations,
  ...codexOperations,
  ...agentOperations,
  ...telegramOperations,
};

export type OperationName = keyof typeof operations;
export type Input<N extends OperationName> = z.input<(typeof operations)[N]['input']>;
export type Output<N extends OperationName> = z.output<(typeof operations)[N]['output']>;

export const isOperationName = (name: string): name is OperationName => Object.hasOwn(operations, name);

/** What may have happened to the store while nothing ran. An operation that needs a broken store reports that itself. */
async function catchUpWithDisk(engine: Engine): Promise<void> {
  try {
    if (!engine.settings.exists()) return;
    await takeBackRestored(engine).finally(() => restoreAfterPowerCut(engine));
  } catch (error) {
    engine.log(explain(error).what);
  }
}

/** Validates the input, so a surface may pass on what it was given, and runs the operation. */
export async function invoke<N extends OperationName>(
  engine: Engine,
  name: N,
  input: Input<N>,
  call: ReviewCall = {},
): Promise<Output<N>> {
  const chosen: Operation = operations[name];
  const parsed = chosen.input.safeParse(input, { ...UNCOMPILED, reportInput: true });
  if (!parsed.success) throw misuse('bad-input', `${describeIssue(parsed.error)}.`);
  await catchUpWithDisk(engine);
  const run = async () => (await chosen.run(engine, parsed.data, call)) as Output<N>;
  return run().catch(async (error: unknown) => {
    // Features are checked before any work, and the hello that tells of a peer's upgrade may be waiting to be collected.
    if (!hasCode(error, 'upgrade-peer')) throw error;
    await quickPass(engine);
    return run();
  });
}
