import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitUntil } from '../e2e/support/lifetime';
import { startTailnet } from '../e2e/support/tailnet';
import { startSshd } from '../e2e/support/tailnet-ssh';
import { must } from '../e2e/support/waybill';
import { formatBytes } from '../src/core/text/format';
import { type Benchmark, type Later, race, type Row, run, time, timesThatOf, waybill } from './measure';
import { copyOfProject, database, forgetExchanges, ordersCsv, pairedSides, remove } from './samples';

/*
 * The main benchmark: a laptop away from home, on TUN devices, beside rsync over SSH. Waybill is timed from `send` until
 * the sender sees verified.
 */

const LINK = { rate: '20mbit', roundTripMs: 40 };
const RUNS = { quick: 5, slow: 3 };
/** The acks of the run before are still on their way. */
const BETWEEN_RUNS_MS = 300;

interface Work {
  work: string;
  target: number;
  runs: number;
  /** Before each turn of all three contenders. Gives what to send. */
  prepare: () => string | Promise<string>;
  flags?: string[];
}

async function startLaptopAndServer(later: Later) {
  const tailnet = await startTailnet({ tun: true });
  later(tailnet.close);
  const desk = await tailnet.addNode('desk', { link: LINK });
  const server = await tailnet.addNode('server');
  // Until then, packets go through the relay.
  await desk.cli('ping', server.address);
  const { codex, hermes } = await pairedSides(later, [desk.socket, server.socket]);
  const ssh = await startSshd(server);
  await Promise.all([codex.watch(), hermes.watch()]);

  const control = path.join(codex.root, 'ssh.sock');
  const openRsh = `${ssh.rsh} -S ${control}`;
  const [program, ...args] = desk.command([...openRsh.split(' '), '-M', '-N', ssh.host]);
  const master = spawn(program, args, { stdio: 'ignore' });
  later(() => master.kill());
  await waitUntil('the SSH connection is open', () => Promise.resolve(existsSync(control)));

  const landing = (name: string) => path.join(hermes.root, 'rsync', name);
  const rsync = (rsh: string, name: string) => (source: string) =>
    run(desk.command(['rsync', '-az', '--delete', '-e', rsh, source, `${ssh.host}:${landing(name)}/`]));
  // Tailscale's source has test keys and ignored files, which go with rsync too.
  const send = (source: string, flags: string[] = []) =>
    waybill(codex, 'send', source, '--include-secrets', '--no-gitignore', '--wait', ...flags);
  const contenders = { ours: send, fresh: rsync(ssh.rsh, 'fresh'), open: rsync(openRsh, 'open') };

  /** Makes both ends forget all that has crossed. */
  function startAfresh(): void {
    forgetExchanges(codex);
    remove(landing(''));
    mkdirSync(landing(''));
  }

  async function measure({ work, target, runs, prepare, flags }: Work): Promise<Row> {
    const bytes = { ours: 0, fresh: 0, open: 0 };
    let source = '';
    const contender = (name: keyof typeof contenders) => ({
      async prepare() {
        if (name === 'ours') source = await prepare();
        await sleep(BETWEEN_RUNS_MS);
      },
      async work() {
        const before = await desk.txBytesTo(server);
        const start = performance.now();
        await contenders[name](source, flags);
        const ms = performance.now() - start;
        bytes[name] = (await desk.txBytesTo(server)) - before;
        return ms;
      },
    });
    const times = await race(runs, { ours: contender('ours'), fresh: contender('fresh'), open: contender('open') });
    // An rsync that skipped its work would be no baseline.
    for (const name of ['fresh', 'open'])
      await run(['diff', '-rq', source, path.join(landing(name), path.basename(source))]);
    const row = timesThatOf(work, times.ours, ['rsync', times.fresh], target);
    return {
      ...row,
      waybill: `${row.waybill}, ${formatBytes(bytes.ours)}`,
      baseline: `${row.baseline}, ${formatBytes(bytes.fresh)}; open ${time(times.open)}`,
      result: `${row.result}; open ${(times.ours / times.open).toFixed(2)}×`,
    };
  }

  /** Puts a first version at the other end, untimed. rsync's copies needn't cross the link. */
  async function seed(source: string): Promise<void> {
    startAfresh();
    await send(source);
    for (const name of ['fresh', 'open']) await run(['rsync', '-a', source, `${landing(name)}/`]);
  }

  return { desk, ssh, codex, hermes, startAfresh, seed, measure };
}

type Network = Awaited<ReturnType<typeof startLaptopAndServer>>;
type Part = (network: Network, report: (row: Row) => void) => Promise<void>;

const editTwoLines = (project: string) =>
  appendFileSync(path.join(project, 'README.md'), `One line ${randomUUID()}\nand another\n`);

const memo: Part = async ({ codex, startAfresh, measure }, report) => {
  const file = codex.write('memo.md', 'A memo\n'.repeat(100));
  const prepare = () => (startAfresh(), file);
  report(await measure({ work: 'A memo', target: 0.33, runs: RUNS.quick, prepare }));
};

const csv: Part = async ({ codex, startAfresh, measure }, report) => {
  const file = ordersCsv(codex, 35e6);
  report(await measure({ work: 'A 35 MB CSV', target: 0.7, runs: RUNS.slow, prepare: () => (startAfresh(), file) }));
};

const project: Part = async ({ codex, startAfresh, measure }, report) => {
  let source = '';
  async function anotherProject() {
    startAfresh();
    return (source = await copyOfProject(codex));
  }
  const first = 'A project of 2,753 files, the first time';
  report(await measure({ work: first, target: 0.95, runs: RUNS.slow, prepare: anotherProject }));

  const edited = { runs: RUNS.quick, prepare: () => (editTwoLines(source), source) };
  report(await measure({ ...edited, work: 'That project whole again, after a two-line edit', target: 1.15 }));
  const flags = ['--changes'];
  report(await measure({ ...edited, work: 'The same edit with `--changes`', target: 0.45, flags }));

  let folder = 'derp';
  function moveFolder() {
    renameSync(path.join(source, folder), path.join(source, (folder += '2')));
    return source;
  }
  const moved = 'The same after moving a folder';
  report(await measure({ work: moved, target: 0.45, runs: RUNS.quick, prepare: moveFolder, flags }));
};

const sqlite: Part = async ({ codex, seed, measure }, report) => {
  const { file, changeRows } = await database(codex, 30e6);
  await seed(file);
  const prepare = () => changeRows(50).then(() => file);
  report(await measure({ work: 'A 30 MB SQLite file with 50 rows changed', target: 0.75, runs: RUNS.quick, prepare }));
};

const get: Part = async ({ desk, ssh, codex, hermes }, report) => {
  const log = hermes.write('logs/build.log', 'One line of a log\n'.repeat(200));
  await must(hermes, 'peer', 'share', 'codex', path.dirname(log));
  const dir = path.join(codex.root, 'got');
  const [program = '', ...options] = ssh.rsh.split(' ');
  const scp = [path.join(path.dirname(program), 'scp'), '-S', program, ...options, `${ssh.host}:${log}`, dir];
  async function prepare() {
    remove(dir);
    mkdirSync(dir);
    await sleep(BETWEEN_RUNS_MS);
  }
  const times = await race(RUNS.quick, {
    ours: { prepare, work: () => waybill(codex, 'get', 'hermes:logs/build.log', dir) },
    scp: { prepare, work: () => run(desk.command(scp)) },
  });
  report(timesThatOf('`get` of a small file', times.ours, ['scp', times.scp], 0.5));
};

const ASK_TARGET_MS = 1500;

const ask: Part = async ({ codex, hermes }, report) => {
  const source = await copyOfProject(codex);
  const work = path.join(hermes.root, 'work');
  mkdirSync(work);
  const worker = ['sh', '-c', 'echo "// Done." >> version/print.go; echo Done'];
  await must(hermes, 'peer', 'on-arrival', 'codex', '--work', work, '--', ...worker);
  const askOnce = () => waybill(codex, 'ask', 'Make a small change', source, '--apply');
  await askOnce();
  const prepare = () => (editTwoLines(source), sleep(BETWEEN_RUNS_MS));
  const { ours } = await race(RUNS.quick, { ours: { prepare, work: askOnce } });
  if (!readFileSync(path.join(source, 'version/print.go'), 'utf8').endsWith('// Done.\n'.repeat(RUNS.quick + 1)))
    throw new Error("The worker's changes were not applied.");
  report({
    work: '`ask --apply` for a small change to that project, with an instant worker',
    waybill: time(ours),
    target: `under ${time(ASK_TARGET_MS)}`,
    met: ours < ASK_TARGET_MS,
  });
};

const PARTS = { memo, csv, project, sqlite, get, ask };

const benchmarkOf =
  (parts: Part[]): Benchmark =>
  async (report, later) => {
    const network = await startLaptopAndServer(later);
    for (const part of parts) await part(network, report);
  };

export const link = benchmarkOf(Object.values(PARTS));

/** Each part by itself, as `link:csv`. */
export const linkParts = Object.entries(PARTS).map(([name, part]) => [`link:${name}`, benchmarkOf([part])] as const);
