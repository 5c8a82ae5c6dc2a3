import { mkdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { startModel } from './model';
import { openOffline } from './offline';

const config = (modelUrl: string, needsLogin: boolean) => `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
model_catalog_lookup = false
unbounded_connection_retries = false

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
requires_openai_auth = ${String(needsLogin)}
supports_websockets = false
request_max_retries = 0
stream_max_retries = 0
`;

export type Codex = Awaited<ReturnType<typeof startCodex>>;

/**
 * The real Codex, with a scripted model and no network. `command` runs it from anywhere: give that to Waybill as
 * `codexCommand`, or put its folder on the PATH. `home` is the HOME that it sees, with its config in `.codex`.
 */
export async function startCodex(options: { home?: string; signedOut?: boolean } = {}) {
  const [offline, model] = await Promise.all([openOffline(), startModel()]);
  await offline.admit(model.url);
  const home = options.home ?? join(offline.folder, 'home');
  const configFile = join(home, '.codex', 'config.toml');
  await mkdir(dirname(configFile), { recursive: true });
  await writeFile(configFile, config(model.url, options.signedOut ?? false));
  const codex = [process.execPath, createRequire(import.meta.url).resolve('@openai/codex/bin/codex.js')];
  const command = await offline.launcher('codex', codex, { HOME: home });

  return {
    command,
    home,
    configFile,
    modelUrl: model.url,
    script: model.script,
    requests: model.requests,
    async close() {
      model.close();
      await offline.close();
    },
  };
}
