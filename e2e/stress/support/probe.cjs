/*
 * Preloaded into the built command. It counts the steps that change a disk or write to a socket, strikes just before
 * the chosen one, and keeps a journal of that and of every fsync. See probe.ts for the other end.
 */
const { Buffer } = require('node:buffer');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const process = require('node:process');
const { isMainThread } = require('node:worker_threads');

const { journal, boots = 0, aim } = JSON.parse(process.env.STRESS_PROBE);

/** A step that names such a path begins a phase, which lasts until another begins. */
const PHASES = [
  ['acknowledging', /locks\/acks-/],
  ['unpacking', /staging\/[^/]+\/payload/],
  ['collecting', /locks\/receive-|\/inbox\//],
  ['sending', /staging\/[^/]+\/transfer|locks\/send-/],
];

const steps = {};
let phase = 'starting';
let busy = false;

/** The probe's own calls are not steps. */
function unobserved(work) {
  if (busy) return;
  busy = true;
  try {
    work();
  } finally {
    busy = false;
  }
}

const note = (entry) => fs.appendFileSync(journal, `${JSON.stringify(entry)}\n`);

/** Takes every free block, and with `inodes` every free inode too. */
function fill({ folder, inodes }) {
  for (const write of [
    () => fs.appendFileSync(`${folder}/blocks`, Buffer.alloc(2 ** 20)),
    (n) => fs.writeFileSync(`${folder}/${n}`, ''),
  ].slice(0, inodes ? 2 : 1)) {
    try {
      for (let n = 0; ; n++) write(n);
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
  }
}

function step(args) {
  const paths = args.slice(0, 2).filter((arg) => typeof arg === 'string' && arg.startsWith('/'));
  phase = PHASES.find(([, pattern]) => paths.some((path) => pattern.test(path)))?.[0] ?? phase;
  for (const counter of [phase, 'any']) {
    steps[counter] = (steps[counter] ?? 0) + 1;
    if (counter !== aim?.phase || steps[counter] !== aim.step) continue;
    note({ struck: phase });
    if (aim.fill) fill(aim.fill);
    else process.kill(process.pid, 'SIGKILL');
  }
}

/** What an fsync makes durable: as much of a file as has been written, or a folder's present names. */
function durableIn(fd) {
  const stats = fs.fstatSync(fd, { bigint: true });
  const names = stats.isDirectory() ? fs.readdirSync(`/proc/self/fd/${fd}`) : [];
  return {
    synced: `${stats.ino}:${stats.birthtimeNs}`,
    size: Math.min(Number(stats.size), Number(stats.blocks) * 512),
    names,
  };
}

function observe(owner, names, isStep = () => true) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      if (isStep(...args)) unobserved(() => step(args));
      return original.apply(this, args);
    };
  }
}

function journalSyncs() {
  const { fsync, fsyncSync } = fs;
  fs.fsyncSync = (fd) => {
    fsyncSync(fd);
    unobserved(() => note(durableIn(fd)));
  };
  fs.fsync = (fd, done) => {
    const durable = durableIn(fd);
    fsync(fd, (error) => {
      if (!error) unobserved(() => note(durable));
      done(error);
    });
  };
  const { open } = fs.promises;
  fs.promises.open = async (...args) => {
    const handle = await open(...args);
    const sync = handle.sync.bind(handle);
    handle.sync = async () => {
      const durable = durableIn(handle.fd);
      await sync();
      unobserved(() => note(durable));
    };
    observe(handle, ['sync', 'write', 'writeFile']);
    return handle;
  };
}

/** Not `maxRSS`, which starts from the parent's size. */
const peakKiB = () => Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]);

if (isMainThread) {
  const { uptime } = os;
  os.uptime = () => uptime() - boots * 10;
  journalSyncs();
  observe(fs, [
    'mkdirSync',
    'writeSync',
    'writeFileSync',
    'fsync',
    'fsyncSync',
    'renameSync',
    'unlinkSync',
    'rmdirSync',
  ]);
  observe(fs, ['openSync'], (_, flags = 'r') => flags !== 'r');
  observe(fs.promises, ['rename', 'rm', 'copyFile']);
  observe(net.Socket.prototype, ['write']);
  process.on('exit', () => unobserved(() => note({ steps, peakKiB: peakKiB() })));
}
