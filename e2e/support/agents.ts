import { onTestFinished } from 'vitest';
import { ensureClaude, ensureHermes } from '../../scripts/setup/agents';
import { startChatModel } from './chat-model';
import { openOffline } from './offline';
import { must, type Side } from './waybill';

/** A call to one of Waybill's MCP tools, which both agents name alike. */
export const use = (tool: string, input: object = {}) => ({ tool: `mcp__waybill__${tool}`, input });

async function offlineWithModel() {
  const [offline, model] = await Promise.all([openOffline(), startChatModel()]);
  onTestFinished(async () => {
    model.close();
    await offline.close();
  });
  await offline.admit(model.url);
  return { offline, model };
}

/** The real Hermes Agent as the side's `hermesCommand`, with a scripted model, until the test ends. */
export async function startHermes(side: Side, { withMcp = true } = {}) {
  const { offline, model } = await offlineWithModel();
  const config = `model:
  provider: custom
  default: scripted
  base_url: ${model.url}/v1
  api_key: made-up
  context_length: 200000
`;
  side.write('.hermes/config.yaml', config);
  // Python takes a module that is listed as None for one that isn't installed.
  const start = `import sys; ${withMcp ? '' : 'sys.modules["mcp"] = None; '}from hermes_cli.main import main; sys.exit(main())`;
  const command = await offline.launcher('hermes', [await ensureHermes(), '-P', '-c', start], { HOME: side.root });
  await must(side, 'config', 'hermesCommand', command);
  return { command, config, admit: offline.admit, modelUrl: model.url, script: model.script, requests: model.requests };
}

/** The real Claude Code as the side's `claudeCommand`, with a scripted model, until the test ends. */
export async function startClaude(side: Side) {
  const { offline, model } = await offlineWithModel();
  const command = await offline.launcher('claude', [await ensureClaude()], {
    HOME: side.root,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'made-up',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
  });
  await must(side, 'config', 'claudeCommand', command);
  return { command, modelUrl: model.url, script: model.script, requests: model.requests };
}
