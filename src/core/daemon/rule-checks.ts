import type { Engine } from '../engine';
import { agentMissing, commandMissing, commandOf, findCommand } from '../integrations/agents/program';
import { replyFailure } from '../outbox/control';
import { AgentName } from '../settings/agents';
import { readCatalog } from '../store/catalog';
import { loadRecord, type TransferRecord } from '../store/record';
import { happened, jobsOf, noReplyOf } from '../store/state';
import { eventsSince } from '../store/timeline';
import { isWatched } from '../store/watchers';
import { type Problem, problemOf } from '../system/errors';
import { thisHost } from '../system/host';
import { shortId } from '../text/format';

/* What `doctor` says of arrival rules: ours, and those of our peers. */

const RECENT = { transfers: 100, ms: 24 * 3_600_000 };

function ourFailure({ transferId, peer, events }: TransferRecord): Problem[] {
  const { problem } = jobsOf(events)[0] ?? {};
  if (
    !problem ||
    ['job-withdrawn', 'run-stopped'].includes(problem.code) ||
    happened(eventsSince(events, 'jobFinished'), 'replied')
  )
    return [];
  const params = { peer, id: shortId(transferId), detail: problem.message };
  const again = happened(events, 'replied') ? '' : `\`waybill rerun ${params.id}\` runs it again.`;
  const fix = `${problem.fix ?? ''} ${again}`.trim();
  return [
    { code: 'last-rule-failed', message: `The rule for ${peer} failed on ${params.id}. ${params.detail}`, fix, params },
  ];
}

function theirFailure(record: TransferRecord): Problem[] {
  const failure = replyFailure(record);
  return failure && !['deleted', 'automatic', 'run-stopped'].includes(noReplyOf(record)?.code ?? '')
    ? [problemOf(failure)]
    : [];
}

/** Only each peer's latest run and latest send count, and only for a day, so one that went well clears the warning. */
export function failedRules(engine: Engine): Problem[] {
  const store = engine.store();
  const rows = readCatalog(store).filter(({ at }) => at > Date.now() - RECENT.ms);
  const records = rows.slice(0, RECENT.transfers).flatMap(({ ref }) => loadRecord(store, ref) ?? []);
  return engine.settings.read().peers.flatMap(({ id }) => {
    const own = records.filter(({ peerId }) => peerId === id);
    const ran = own.find(({ area, events }) => area === 'inbox' && happened(events, 'jobFinished'));
    const sent = own.find(({ area }) => area === 'outbox');
    return [...(ran ? ourFailure(ran) : []), ...(sent ? theirFailure(sent) : [])];
  });
}

/** Only a watcher runs tasks and answers requests for files. `receive` collects them, and they wait. */
export function unattendedPeers(engine: Engine): Problem[] {
  const relying = engine.settings.read().peers.filter(({ onArrival, shares }) => onArrival?.work ?? shares?.length);
  if (relying.length === 0 || isWatched(engine)) return [];
  const params = { peers: relying.map(({ name }) => name).join(', ') };
  const message = `Tasks and requests for files from ${params.peers} go unanswered while nothing is watching here.`;
  const fix = 'Open the app or run `waybill watch`, which `waybill service install` keeps running.';
  return [{ code: 'not-watching', message, fix, params }];
}

/** The agents and commands that some rule needs, and that can't be started or have no way to read a transfer. */
export async function unreadyAgents(engine: Engine): Promise<Problem[]> {
  const { peers } = engine.settings.read();
  const needed = peers.flatMap((peer) => [peer.onArrival?.action, peer.autoReview && 'codex']);
  const problems: Problem[] = [];
  for (const { onArrival: rule } of peers) {
    const [command] = rule?.action === 'command' ? rule.command : [];
    if (command !== undefined && !findCommand(thisHost(engine.env), command))
      problems.push(problemOf(commandMissing(command)));
  }
  for (const agent of AgentName.options.filter((name) => needed.includes(name))) {
    const command = commandOf(engine, agent);
    if (!findCommand(thisHost(engine.env), command)) problems.push(problemOf(agentMissing(agent, command)));
    // Codex is shown the files directly, and a task has them in its folder.
    const readsByTools = peers.some(({ onArrival: rule }) => rule?.action === agent && !rule.work);
    if (agent === 'codex' || !readsByTools) continue;
    const { state, title } = (await import('../integrations/agents/install')).statusOf(engine, agent);
    if (state === 'installed') continue;
    const message = `A rule hands arrivals to ${title}, where Waybill’s tools are missing or out of date.`;
    const fix = `Run \`waybill agent install ${agent}\`.`;
    problems.push({ code: 'agent-not-connected', message, fix, params: { agent, title } });
  }
  return problems;
}
