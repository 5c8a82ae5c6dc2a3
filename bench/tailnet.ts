import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, cpSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pairDirectly, startInsideTailnet } from '../e2e/support/direct';
import { startTailnet } from '../e2e/support/tailnet';
import { must } from '../e2e/support/waybill';
import { cached } from '../scripts/setup/cache';
import { formatBytes } from '../src/core/text/format';
import { type Benchmark, GiB, race, run, timesThatOf, waybill } from './measure';
import { emptyStore, noise, pairedSides, remove } from './samples';

/* From `send` until the sender sees verified, on real `tailscaled` nodes, beside what a user would pick instead. */

const CROC = 'github.com/schollz/croc/v10@v10.7.0';
const CROC_HEAD_START_MS = 300;
const RELAY = '127.0.0.1:9009';
const RSYNC_PORT = '8730';

type Later = Parameters<Benchmark>[1];

async function startNetwork(later: Later, rate: string) {
  const tailnet = await startTailnet();
  later(tailnet.close);
  const [desk, server] = [await tailnet.addNode('desk'), await tailnet.addNode('server')];
  const { codex, hermes } = await pairedSides(later, [desk.socket, server.socket]);
  await tailnet.throttleLink(rate);
  const landing = path.join(hermes.root, 'landing');
  const clearLanding = () => {
    remove(landing);
    mkdirSync(landing);
  };
  clearLanding();
  const startInside = (words: string[]) => {
    const [program, ...args] = tailnet.command(words);
    const child = spawn(program, args, { env: codex.env, stdio: 'ignore' });
    later(() => child.kill());
  };
  async function byTaildrop(file: string) {
    await desk.cli('file', 'cp', file, 'server:');
    await server.cli('file', 'get', landing);
  }
  /** rsync's own daemon on the server, reached over the tailnet. It spares the baseline SSH's handshake. */
  async function startRsync() {
    const config = hermes.write(
      'rsyncd.conf',
      `[in]\npath = ${landing}\nread only = no\nuse chroot = no\nuid = root\ngid = root\nreverse lookup = no\n`,
    );
    startInside([
      'rsync',
      '--daemon',
      '--no-detach',
      '--address=127.0.0.1',
      `--port=${RSYNC_PORT}`,
      `--config=${config}`,
    ]);
    const address = (await server.cli('ip', '-4')).trim();
    const env = {
      ...codex.env,
      RSYNC_CONNECT_PROG: `${tailnet.tailscale} --socket=${desk.socket} nc ${address} ${RSYNC_PORT}`,
    };
    await sleep(500);
    return (source: string) => run(tailnet.command(['rsync', '-az', source, 'rsync://server/in/']), { env });
  }
  return { tailnet, desk, server, codex, hermes, landing, clearLanding, startInside, byTaildrop, startRsync };
}

export const memo: Benchmark = async (report, later) => {
  const { codex, hermes, clearLanding, startRsync } = await startNetwork(later, '1gbit');
  const [rsync] = await Promise.all([startRsync(), codex.watch(), hermes.watch()]);
  const file = codex.write('memo.md', 'A memo\n'.repeat(100));
  const prepare = () => sleep(200).then(clearLanding);
  const times = await race(21, {
    ours: { prepare, work: () => waybill(codex, 'send', file, '--wait') },
    rsync: { prepare, work: () => rsync(file) },
  });
  report(timesThatOf('A memo', times.ours, ['`rsync -az`', times.rsync], 2));
};

export const project: Benchmark = async (report, later) => {
  const network = await startNetwork(later, '20mbit');
  const { codex, hermes, desk, server, landing, clearLanding } = network;
  const module = path.join(import.meta.dirname, '../e2e/tailnet');
  const source = path.join(codex.root, 'project');
  await run(['go', 'mod', 'download', 'tailscale.com'], { cwd: module });
  cpSync((await run(['go', 'list', '-m', '-f', '{{.Dir}}', 'tailscale.com'], { cwd: module })).stdout.trim(), source, {
    recursive: true,
  });
  await run(['chmod', '-R', 'u+w', source]);
  const [rsync] = await Promise.all([network.startRsync(), codex.watch(), hermes.watch()]);
  // Its test keys go too, as they do with the baselines.
  const send = (...flags: string[]) => waybill(codex, 'send', source, '--include-secrets', '--wait', ...flags);

  async function byTar() {
    const archive = path.join(codex.root, 'project.tgz');
    await run(['tar', 'czf', archive, 'project'], { cwd: codex.root });
    await network.byTaildrop(archive);
    await run(['tar', 'xzf', 'project.tgz'], { cwd: landing });
  }
  const whole = await race(5, {
    ours: { work: send },
    tar: { prepare: clearLanding, work: byTar },
    rsync: { prepare: clearLanding, work: () => rsync(source) },
  });
  const work = 'A project at 20 Mbit/s';
  report(timesThatOf(work, whole.ours, ['`tar czf`, Taildrop, `tar xzf`', whole.tar], 1.1));
  report(timesThatOf(work, whole.ours, ['`rsync -az`', whole.rsync]));

  const edit = () => appendFileSync(path.join(source, 'README.md'), `One line ${randomUUID()}\nand another\n`);
  const contenders = {
    ours: { prepare: edit, work: () => send('--changes') },
    rsync: { prepare: edit, work: () => rsync(source) },
  };
  const changes = await race(11, contenders);
  const after = 'The same after a two-line edit, with `--changes`';
  report(timesThatOf(after, changes.ours, ['`rsync -az`', changes.rsync], 2.5));

  async function bytesOf({ work }: { work: () => Promise<unknown> }) {
    const crossed = async () => (await desk.txBytesTo(server)) + (await server.txBytesTo(desk));
    edit();
    const before = await crossed();
    await work();
    return (await crossed()) - before;
  }
  const [ours, theirs] = [await bytesOf(contenders.ours), await bytesOf(contenders.rsync)];
  report(timesThatOf('The same, in bytes on the link both ways', ours, ['`rsync -az`', theirs], 1, formatBytes));
};

/** The acks of the run before are still on their way. */
const BETWEEN_RUNS_MS = 1000;

export const gibibyte: Benchmark = async (report, later) => {
  const { tailnet, codex, hermes, landing, clearLanding, startInside, byTaildrop } = await startNetwork(later, '1gbit');
  const built = await cached(
    'croc-10.7.0',
    (GOBIN) => void execFileSync('go', ['install', CROC], { env: { ...process.env, GOBIN } }),
  );
  const program = path.join(built, 'croc');
  startInside([program, 'relay', '--host', '127.0.0.1']);
  const source = noise(codex, GiB);
  const prepare = async () => {
    await sleep(BETWEEN_RUNS_MS);
    [codex, hermes].forEach(emptyStore);
    clearLanding();
  };
  await Promise.all([codex.watch(), hermes.watch()]);

  async function byCroc() {
    const env = { ...codex.env, CROC_SECRET: randomUUID(), CROC_RELAY: RELAY, CROC_RELAY6: '' };
    const [sender, ...sending] = tailnet.command([program, '--ignore-stdin', 'send', '--no-local', source]);
    const child = spawn(sender, sending, { env, stdio: ['ignore', 'ignore', 'pipe'] });
    later(() => child.kill());
    // Its receiver fails unless the sender, which first hashes the file, has reached the relay.
    await new Promise((resolve) => child.stderr.on('data', (chunk: Buffer) => chunk.includes('Code is') && resolve(0)));
    await sleep(CROC_HEAD_START_MS);
    await run(tailnet.command([program, '--ignore-stdin', '--yes', '--out', landing]), { env });
  }

  const times = await race(
    3,
    {
      ours: { prepare, work: () => waybill(codex, 'send', source, '--wait') },
      bare: { prepare, work: () => byTaildrop(source) },
      // It uses TCP and not the tailnet, so for it all of the namespace's traffic is limited.
      croc: {
        prepare: () => prepare().then(() => tailnet.throttle('1gbit')),
        async work() {
          const start = performance.now();
          await byCroc();
          const ms = performance.now() - start - CROC_HEAD_START_MS;
          await tailnet.throttleLink('1gbit');
          return ms;
        },
      },
    },
    16 * GiB,
  );
  report(timesThatOf('1 GiB at 1 Gbit/s', times.ours, ['`file cp` + `file get`', times.bare], 1.25));
  report(timesThatOf('1 GiB at 1 Gbit/s', times.ours, ['croc', times.croc], 0.6));
};

export const direct: Benchmark = async (report, later) => {
  const { tailnet, desk, codex, clearLanding, byTaildrop } = await startNetwork(later, '1gbit');
  const laptop = await startInsideTailnet(tailnet, 'laptop', desk, 20_001);
  later(laptop.close);
  const cloud = await startInsideTailnet(tailnet, 'cloud', await tailnet.addNode('cloud', { tagged: true }), 20_002);
  later(cloud.close);
  await pairDirectly(laptop, cloud);
  await Promise.all([laptop.watch(), cloud.watch()]);
  await must(laptop, 'send', '--note', 'paired', '--wait');
  const source = noise(codex, GiB);
  const prepare = async () => {
    await sleep(BETWEEN_RUNS_MS);
    [laptop, cloud].forEach(emptyStore);
    clearLanding();
  };
  const times = await race(
    3,
    {
      ours: { prepare, work: () => must(laptop, 'send', source, '--wait') },
      bare: { prepare, work: () => byTaildrop(source) },
    },
    16 * GiB,
  );
  report(timesThatOf('1 GiB to a direct peer', times.ours, ['`file cp` + `file get`', times.bare], 1.3));
};
