import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { runDueJobs } from '../../daemon/job-queues';
import type { ArrivalRule } from '../../settings/schema';
import { lastEvent } from '../../store/timeline';
import { pairedSides } from '../../testing/sides';

/** The stand-in for an agent runs each task's note as a shell script. */
const WORKER = `const task = JSON.parse(fs.readFileSync(0, 'utf8'));
const env = { ...process.env, OVERRIDDEN: task.overridden?.join() };
process.exitCode = child_process.spawnSync('sh', ['-ec', task.note], { stdio: 'inherit', env }).status ?? 1;`;

/** Every file under a folder, as text. */
export function textsIn(dir: string): Record<string, string> {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => path.relative(dir, path.join(entry.parentPath, entry.name)));
  return Object.fromEntries(paths.map((file) => [file, readFileSync(path.join(dir, file), 'utf8')]));
}

/** A desk with a project, and a server that takes its tasks when the test says so. */
export async function deskAndWorker(
  files: Record<string, string>,
  rule: Partial<Pick<ArrivalRule, 'timeoutSeconds'>> = {},
) {
  const { codex: desk, hermes: server } = await pairedSides();
  for (const side of [desk, server]) Object.assign(side.engine.env, { PATH: process.env.PATH, HOME: side.root });
  const work = path.join(server.root, 'work');
  const onArrival: ArrivalRule = { action: 'command', command: [process.execPath, '-e', WORKER], work, ...rule };
  await server.call('updatePeer', { name: desk.name, onArrival });
  const project = path.join(desk.root, 'client');
  const edit = (file: string, text: string) => desk.write(`client/${file}`, text);
  for (const [file, text] of Object.entries(files)) edit(file, text);

  const give = async (note: string, more: { after?: string; paths?: string[] } = { paths: [project] }) =>
    (await desk.call('giveTask', { note, ...more })).transferId;

  /** Has the server do all that has reached it, and the desk hear of that. */
  async function serve() {
    await server.receive();
    await runDueJobs(server.engine);
    await server.receive();
    await desk.receive();
  }

  const replyTo = (id: string) => desk.call('wait', { id, for: 'reply', timeoutSeconds: 0 });
  const folderOf = async (id: string) => lastEvent((await server.call('show', { id })).events, 'workingIn')?.dir ?? '';

  return {
    desk,
    server,
    work,
    project,
    edit,
    give,
    serve,
    replyTo,
    folderOf,
    stateOf: async (id: string) => (await desk.call('show', { id })).run?.state,
    /** Whether a running task has made this file yet. */
    hasMade: async (id: string, file: string) =>
      (await folderOf(id)) !== '' && existsSync(path.join(await folderOf(id), file)),
    round: async (...task: Parameters<typeof give>) => {
      const id = await give(...task);
      await serve();
      return { id, reply: await replyTo(id) };
    },
  };
}
