import { onTestFinished } from 'vitest';
import type { AgentName } from '../../src/core/settings/agents';
import { startClaude, startHermes } from './agents';
import type { Move } from './chat-model';
import { startCodex } from './codex';
import { askToRun, run, say } from './model';
import { must, type Side } from './waybill';

/** What a scripted model does next, in terms that all three agents have. */
export type Act = { run: string } | { say: string } | { needApprovalFor: string };

export interface TaskAgent {
  script: (...acts: Act[]) => void;
  /** What the agent has posted to the model since the script was set. */
  requests: { raw: string }[];
  /** The one server that answers in its network. */
  modelUrl: string;
}

async function codex(side: Side): Promise<TaskAgent> {
  const { command, script, requests, modelUrl, ...started } = await startCodex({ home: side.root });
  onTestFinished(() => started.close());
  await must(side, 'config', 'codexCommand', command);
  const stepOf = (act: Act) =>
    'say' in act ? say(act.say) : 'run' in act ? run(act.run) : askToRun(`rm -rf ${act.needApprovalFor}`, 'Tidying');
  return { requests, modelUrl, script: (...acts) => script(...acts.map(stepOf)) };
}

async function hermes(side: Side): Promise<TaskAgent> {
  const { config, script, requests, modelUrl } = await startHermes(side);
  // It waits a minute for a person to approve, and then declines.
  side.write('.hermes/config.yaml', `${config}approvals:\n  timeout: 1\n`);
  const moveOf = (act: Act): Move =>
    'say' in act
      ? act
      : { tool: 'terminal', input: { command: 'run' in act ? act.run : `rm -rf ${act.needApprovalFor}` } };
  return { requests, modelUrl, script: (...acts) => script(...acts.map(moveOf)) };
}

async function claude(side: Side): Promise<TaskAgent> {
  const { script, requests, modelUrl } = await startClaude(side);
  const moveOf = (act: Act): Move => {
    if ('say' in act) return act;
    if ('run' in act) return { tool: 'Bash', input: { command: act.run } };
    return { tool: 'Write', input: { file_path: `${act.needApprovalFor}/new.txt`, content: '' } };
  };
  return { requests, modelUrl, script: (...acts) => script(...acts.map(moveOf)) };
}

/** The real agent on a side, with a scripted model and no network, until the test ends. */
export const startTaskAgent = (agent: AgentName, side: Side) => ({ codex, hermes, claude })[agent](side);
