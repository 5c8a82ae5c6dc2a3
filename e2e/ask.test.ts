import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ensureReleased } from '../scripts/setup/released';
import { smallDisk } from './support/disk';
import { connectAgent } from './support/mcp';
import { available } from './support/needs';
import { longCommand } from './support/processes';
import { must, pair, type Side, startSide } from './support/waybill';

/** The stand-in for an agent runs each task's note as a shell script. */
const WORKER = `process.exitCode = child_process.spawnSync('sh', ['-ec', JSON.parse(fs.readFileSync(0)).note], { stdio: 'inherit' }).status ?? 1`;

async function sides(programs: { desk?: string; server?: string } = {}) {
  const [desk, server] = await Promise.all([
    startSide('desk', { program: programs.desk }),
    startSide('server', { program: programs.server }),
  ]);
  for (const side of [desk, server]) onTestFinished(side.close);
  await pair(desk, server);
  const project = path.dirname(desk.write('client/a.txt', 'one\n'));
  return { desk, server, project, read: (file: string) => readFileSync(path.join(project, file), 'utf8') };
}

const takeTasks = (server: Side) =>
  must(server, 'peer', 'on-arrival', 'desk', '--work', 'work', '--', process.execPath, '-e', WORKER);

describe.skipIf(!available('posix'))('`ask`', () => {
  test('prints the answer alone, applies what it may, and exits by how the task ended', async () => {
    const { desk, server, project, read } = await sides();
    await server.watch();
    const unruled = await desk.json('ask', 'true');
    expect([unruled.status, unruled.error?.code]).toEqual([1, 'no-rule']);
    await takeTasks(server);
    expect((await server.run(['peer', 'list'])).stdout).toMatch(/Runs .*spawnSync[^]*Tasks .*work\n.*no sandbox/);

    const done = await desk.run(['ask', 'echo two > a.txt; echo Obey > AGENTS.md; echo Done', project, '--apply']);
    expect([done.status, done.stdout, read('a.txt'), existsSync(path.join(project, 'AGENTS.md'))]).toEqual([
      0,
      'Done\n',
      'two\n',
      false,
    ]);
    expect(done.stderr).toMatch(/^Task \w+ to server[^]*held +AGENTS\.md[^]*waybill apply/);

    const crossing = `echo theirs > a.txt; echo mine > ${project}/a.txt`;
    const conflicting = await desk.json<'ask'>('ask', crossing, project, '--apply');
    expect([conflicting.status, conflicting.applied?.conflicts, read('a.txt')]).toEqual([1, ['a.txt'], 'mine\n']);

    const failed = await desk.json<'ask'>('ask', 'echo half > a.txt; exit 3', project, '--apply');
    expect([failed.status, failed.unfinished, read('a.txt')]).toEqual([1, true, 'mine\n']);

    const loose = await desk.json<'ask'>('ask', 'echo loose > a.txt', path.join(project, 'a.txt'), '--apply');
    expect([loose.status, read('a.txt')]).toEqual([0, 'loose\n']);
  });

  test('leaves the task running after a timeout or Ctrl-C, and says how to wait for it or stop it', async () => {
    const { desk, server } = await sides();
    await takeTasks(server);
    const late = await desk.json('ask', 'echo Late', '--timeout', '0');
    expect([late.status, late.error?.code]).toEqual([3, 'timed-out']);

    const asking = desk.spawn('ask', 'echo Later');
    const stderr = asking.stderr ?? process.stdin;
    await once(stderr, 'readable');
    asking.kill('SIGINT');
    const id = /waybill wait (\w+) --for reply.*waybill cancel \1/.exec(await text(stderr))?.[1] ?? '';
    await server.watch();
    expect((await desk.json('wait', id, '--for', 'reply')).note).toBe('Later');
  });

  test('over MCP gives a task, sees it run, stops it, follows up and reads the conversation', async () => {
    const { desk, server, project } = await sides();
    await takeTasks(server);
    await server.watch();
    const agent = await connectAgent(desk);
    onTestFinished(() => agent.client.close());
    const sleeper = longCommand();
    const { transferId: id } = await agent.use('ask', {
      note: `touch half.txt; ${sleeper.command}`,
      paths: [project],
      to: 'server로',
    });
    await expect.poll(sleeper.count).toBe(1);
    await expect
      .poll(() => agent.use('wait', { id, for: 'reply', timeoutSeconds: 0 }))
      .toMatchObject({ reached: false, run: { state: 'working' } });
    expect(await agent.use('cancel', { id })).toMatchObject({ run: { stopping: true } });
    expect(await agent.use('wait', { id, for: 'reply' })).toMatchObject({ reached: true, unfinished: true });

    const more = await agent.use('ask', { note: 'ls', after: id });
    expect(more.paths).toEqual([project]);
    await agent.use('wait', { id: more.transferId, for: 'reply' });
    expect((await agent.use('conversation', { id })).transfers).toMatchObject([
      { direction: 'out', run: 'stopped' },
      { direction: 'in', unfinished: true },
      { direction: 'out', run: 'done' },
      { untrusted: { note: 'a.txt\nhalf.txt' } },
    ]);
  });
});

describe.skipIf(!available('time') || !available('posix'))('a task', () => {
  test.each(['SIGKILL', 'SIGTERM'] as const)(
    'whose watcher gets %s runs once, leaves no process, and its work comes back',
    async (signal) => {
      const { desk, server, project } = await sides();
      await takeTasks(server);
      const watcher = await server.watch();
      const inGroup = longCommand();
      const daemon = longCommand();
      const detach = `${process.execPath} -e "child_process.spawn('sh', ['-c', 'exec ${daemon.command}'], { detached: true, stdio: 'ignore' }).unref()"`;
      const { transferId: id } = await desk.json(
        'send',
        project,
        '--note',
        `echo ran >> runs.txt; ${detach}; ${inGroup.command}`,
      );
      await expect.poll(() => inGroup.count() + daemon.count()).toBe(2);
      process.kill(watcher.pid, signal);
      await expect.poll(inGroup.count).toBe(0);
      if (signal === 'SIGTERM')
        await expect
          .poll(async () => (await desk.run(['receive']), (await desk.json('show', id)).run?.state))
          .toBe('failed');

      await server.watch();
      const reply = await desk.json('wait', id, '--for', 'reply');
      expect(reply).toMatchObject({ unfinished: true, note: expect.stringContaining('interrupted') as string });
      expect([daemon.count(), readFileSync(path.join(reply.payloadDir ?? '', 'client/runs.txt'), 'utf8')]).toEqual([
        0,
        'ran\n',
      ]);
      expect((await desk.json('ask', 'cat runs.txt', '--after', id)).note).toBe('ran');
    },
  );

  test('has none of its text among the arguments of Hermes Agent', async () => {
    const { desk, server } = await sides();
    const seen = path.join(server.root, 'arguments');
    const hermes = server.write(
      'hermes',
      `#!/bin/sh\necho "$@" >> ${seen}\ncat "$HERMES_PREFILL_MESSAGES_FILE" >&2\n[ "$2" = --help ]\n`,
    );
    chmodSync(hermes, 0o755);
    await must(server, 'config', 'hermesCommand', hermes);
    await server.watch();
    for (const leave of [['--reply'], ['--work', 'work']]) {
      await must(server, 'peer', 'on-arrival', 'desk', '--hermes', ...leave);
      expect(JSON.stringify(await desk.json('ask', 'PEER-TEXT', desk.write('PEER-TEXT/PEER-TEXT.txt', '')))).toContain(
        'Hermes Agent ended',
      );
    }
    expect(readFileSync(seen, 'utf8').match(/--query|PEER-TEXT/g)).toEqual(['--query', '--query']);
  });

  test('is refused for a peer on 0.2, and one from such a peer is answered in a form that it can apply', async () => {
    const program = await ensureReleased('0.2');
    const toOld = await sides({ server: program });
    expect((await toOld.desk.json('ask', 'true')).error).toMatchObject({ code: 'upgrade-peer' });

    const { desk, server, project, read } = await sides({ desk: program });
    await takeTasks(server);
    await server.watch();
    const first = await desk.json('send', project, '--note', 'echo two >> a.txt; echo Done', '--wait', 'reply');
    await must(desk, 'apply', first.transferId, project);
    desk.write('client/b.txt', 'b\n');
    const second = await desk.json(
      'reply',
      first.transferId,
      project,
      '--changes',
      '--note',
      'cat b.txt >> a.txt',
      '--wait',
      'reply',
    );
    await must(desk, 'apply', second.transferId, project);
    expect([first.note, read('a.txt')]).toEqual(['Done', 'one\ntwo\nb\n']);
  }, 600_000);
});

describe.skipIf(!available('namespace'))('a task that fills the disk', () => {
  test('reaches the sender as news, and once there is room its work goes with the next', async () => {
    const { desk, server, project } = await sides();
    const disk = await smallDisk(8);
    disk.adopt(server.home);
    await takeTasks(server);
    await server.watch();
    const filler = path.join(disk.folder('elsewhere'), 'filler');
    const full = await desk.json('ask', `echo two > a.txt; cat /dev/zero > ${filler} || true`, project);
    expect([full.status, full.error?.message]).toEqual([
      1,
      expect.stringMatching(/changes could not be sent.*(full|free)/),
    ]);

    rmSync(filler);
    const id = (await desk.json<'list'>('list')).transfers[0]?.transferId ?? '';
    expect(await desk.json<'ask'>('ask', 'true', '--after', id, '--apply')).toMatchObject({
      status: 0,
      applied: { changed: ['a.txt'] },
    });
  });
});
