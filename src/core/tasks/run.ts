import type { Engine } from '../engine';
import type { RunOutcome } from '../envelope/manifest';
import type { Adapter, Work } from '../integrations/agents/adapter';
import { arrivalPrompt, briefingOf, taskPrompt } from '../integrations/agents/briefing';
import { agentLaunch, launchOf } from '../integrations/agents/program';
import type { ArrivalRule } from '../settings/schema';
import { loadRecord, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { conversationRefs } from '../store/threads';
import { lastEvent } from '../store/timeline';
import { describeTransfer, showTransfer } from '../store/transfer';
import { addEvents } from '../store/write';
import { killMarked } from '../system/descendants';
import { type Problem, problemOf } from '../system/errors';
import { ifWritable, unlessMissing } from '../system/files';

/* The one runner of arrival rules. It keeps a session for each conversation, and leaves the rest to an adapter. */

export const ADAPTERS: Record<ArrivalRule['action'], () => Promise<Adapter>> = {
  codex: async () => (await import('../integrations/codex/adapter')).codexAdapter,
  hermes: async () => (await import('../integrations/agents/hermes')).hermesAdapter,
  claude: async () => (await import('../integrations/agents/claude')).claudeAdapter,
  command: async () => (await import('../integrations/agents/command')).commandAdapter,
};

export function launchFor(engine: Engine, rule: ArrivalRule) {
  const launch =
    rule.action === 'command' ? launchOf(engine, rule.command[0] ?? '', true) : agentLaunch(engine, rule.action, true);
  return { ...launch, timeoutSeconds: rule.timeoutSeconds ?? launch.timeoutSeconds };
}

/** Every process of a run has this variable, set to the ID of the transfer that it runs for. */
const RUN_VARIABLE = 'WAYBILL_RUN';

/** Kills whatever a transfer's run has left running, whichever process started that run. */
export const killLeftovers = ({ transferId }: TransferRecord) => killMarked(`${RUN_VARIABLE}=${transferId}`);

/** How a run ended. `words` is its last message, or what it had said when it was cut short. */
export interface Ending {
  words: string;
  declined: string[];
  problem?: Problem;
}

export function outcomeOf({ events }: TransferRecord, problem: Problem | undefined): RunOutcome {
  const now = new Date();
  const startedAt = Date.parse(lastEvent(events, 'jobStarted')?.at ?? '') || now.getTime();
  const state = !problem ? 'done' : problem.code === 'run-stopped' ? 'stopped' : 'failed';
  return { state, since: now.toISOString(), seconds: Math.max(0, Math.round((now.getTime() - startedAt) / 1000)) };
}

/**
 * The agent's latest session in this conversation, and the transfers that a new and a resumed session have to be told of.
 * A session belongs to one task folder, since Hermes Agent returns to the folder that it began in.
 */
function memoryOf(store: Store, record: TransferRecord, agent: string, folder: string | undefined) {
  const others = conversationRefs(store, record)
    .filter((ref) => ref !== record.ref)
    .flatMap((ref) => loadRecord(store, ref) ?? []);
  const sessionIn = ({ events }: TransferRecord) => {
    const session = lastEvent(events, 'session');
    return session?.agent === agent && session.folder === folder ? session.id : undefined;
  };
  // A follow-up that waits its turn is not part of what came before.
  const before = others.filter(
    ({ events }) => lastEvent(events, 'jobDue', 'jobStarted')?.event !== 'jobDue' || lastEvent(events, 'jobFinished'),
  );
  const latest = before.findLastIndex(sessionIn);
  const describe = (records: TransferRecord[]) => records.map((one) => describeTransfer(store, one));
  return {
    session: before.map(sessionIn)[latest],
    earlier: (isResumed: boolean) =>
      isResumed
        ? describe(before.slice(latest + 1)).filter(({ workedSeconds }) => workedSeconds === undefined)
        : describe(before),
  };
}

interface Place {
  cwd: string;
  work?: Work;
  /** Its reason is what the run then ends with. */
  signal: AbortSignal;
}

/** Gives a transfer to a rule's agent or command. A failure is part of the ending, and is not thrown. */
export async function runAgent(
  engine: Engine,
  record: TransferRecord,
  rule: ArrivalRule,
  place: Place,
): Promise<Ending> {
  const store = engine.store();
  const { cwd, work, signal } = place;
  const ending: Ending = { words: '', declined: [] };
  try {
    const agent = rule.action;
    const folder = work && cwd;
    const transfer = agent === 'command' ? describeTransfer(store, record) : showTransfer(store, { id: record.ref });
    const memory = agent === 'command' ? undefined : memoryOf(store, record, agent, folder);
    const launch = launchFor(engine, rule);
    const adapter = await ADAPTERS[agent]();
    ending.words = await adapter.run(engine, {
      ...launch,
      ...place,
      env: { ...launch.env, [RUN_VARIABLE]: record.transferId, PWD: cwd },
      record,
      transfer,
      rule,
      session: memory?.session,
      message(isResumed) {
        const background = { prompt: rule.prompt, earlier: memory?.earlier(isResumed) ?? [] };
        if (work) return taskPrompt(transfer, background, work);
        // Codex is shown the files directly, and needs none of Waybill's tools.
        if (agent === 'codex') return briefingOf(transfer, background.earlier);
        return arrivalPrompt(transfer, background, rule.reply === true);
      },
      // If this can't be recorded, the next run is told the conversation instead.
      onSession: (id) =>
        ifWritable(() => unlessMissing(() => addEvents(store, record, { event: 'session', agent, id, folder }))),
      onDeclined: (what) => ending.declined.includes(what) || ending.declined.push(what),
      onWords: (text) => (ending.words = text),
    });
  } catch (error) {
    ending.problem = problemOf(signal.aborted ? signal.reason : error);
  }
  // A rule that is no task may mean to leave something running.
  if (work ?? ending.problem) await killLeftovers(record);
  return ending;
}
