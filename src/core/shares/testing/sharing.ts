import path from 'node:path';
import { pairedSides } from '../../testing/sides';
import { answerRequests } from '../answer';
import { sendRequest } from '../request';

/** hermes shares its folder `logs` with codex. Nothing watches, so a test says when requests are answered. */
export async function sharingSides() {
  const { codex, hermes } = await pairedSides();
  const logs = path.dirname(hermes.write('logs/build.log', 'compiled\n'));
  await hermes.call('share', { name: 'codex', dir: logs });
  const [peer] = codex.engine.settings.read().peers;
  if (!peer) throw new Error('codex has no peer');

  /** Sends a path exactly as it is, where `get` would tidy it first. */
  const request = (requested: string, list?: boolean) => sendRequest(codex.engine, peer, { path: requested, list }, {});
  async function serve() {
    await hermes.receive();
    await answerRequests(hermes.engine);
    await hermes.receive();
  }
  const saveTo = path.join(codex.root, 'got');
  const collect = (id: string) => codex.call('get', { id, dir: saveTo, timeoutSeconds: 0 });
  async function get(requested: string) {
    const id = await request(requested);
    await serve();
    return collect(id);
  }
  return { codex, hermes, logs, saveTo, request, serve, collect, get };
}
