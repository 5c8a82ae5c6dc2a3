import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { parseEnvelopeName } from '../../envelope/name';
import { withAnySignal } from '../../system/abort';
import { findProgram, type Host, outputOf } from '../../system/host';
import type { Upload } from '../transport';
import { pumpInto } from '../upload';
import {
  ANSWER_MS,
  API,
  type Api,
  callerIn,
  connectedSelf,
  type Daemon,
  type Dialled,
  inboxCalls,
  parseStatus,
  type Peer,
  prepareToResume,
} from './daemon';
import { dialFault, localFault, notRunning, tailscaleStopped, unexpectedAnswer, uploadFault } from './problems';
import { APP_CHECK_MS, followWindowsApp } from './windows-app';

/** Each question starts a process, so answers are kept: for long while the bus would tell of a change, else briefly. */
const CACHE_MS = { whileListening: 120_000, withoutBus: 30_000 };
/** A smaller upload is over before a second process could tell of its progress. */
const WORTH_FOLLOWING_BYTES = 2 ** 20;

/** The command failed, and this is what it said. */
class Complaint extends Error {}

/**
 * Windows' Tailscale through `tailscale.exe`, from Windows and from WSL. Its pipe refuses Node, which doesn't open it
 * at the level that lets the daemon identify the caller. Sending needs only commands that Tailscale promises to keep;
 * the inbox and the bus need `debug localapi`, and without that, arrivals are found once they are in Downloads.
 */
export function tailscaleCommand(program: string, host: Host): Daemon {
  const socket = host.env.WAYBILL_TAILSCALE_SOCKET;
  const cache = new Map<string, { until: number; answer: Promise<unknown> }>();
  const state = { listeners: 0, uploads: 0, hasDebug: true };

  function start(args: string[], signal?: AbortSignal) {
    const child = spawn(program, [...(socket ? [`--socket=${socket}`] : []), ...args], {
      env: host.env,
      signal,
      killSignal: 'SIGKILL',
      windowsHide: true,
    });
    // A command that is killed as it starts may leave its console host behind, which keeps the pipes open for good.
    return child.once('exit', () => {
      if (child.killed) for (const pipe of child.stdio) pipe?.destroy();
    });
  }

  /** What the command prints. Without a `signal` to end it, it may be silent only so long. */
  async function* run(args: string[], signal?: AbortSignal, input?: Upload): AsyncGenerator<Buffer> {
    const child = start(args, signal);
    const kill = () => child.kill('SIGKILL');
    const silence = signal ? undefined : setTimeout(kill, ANSWER_MS);
    const complaint = text(child.stderr).catch(() => '');
    const ended = new Promise<unknown>((resolve) => child.on('error', resolve).on('close', () => resolve(undefined)));
    child.stdin.on('error', () => undefined); // Its exit tells why.
    if (input) pumpInto(child.stdin, input).catch((error: unknown) => child.stdout.destroy(error as Error));
    else child.stdin.end();
    try {
      let opening: Buffer | undefined;
      try {
        for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
          opening ??= chunk;
          yield chunk;
          silence?.refresh();
        }
      } catch (error) {
        if (!child.killed) throw error;
      }
      const failure = await ended;
      signal?.throwIfAborted();
      if (failure instanceof Error) throw unexpectedAnswer(failure.message);
      if (child.killed) throw tailscaleStopped('silent');
      if (child.exitCode === 0) return;
      // Lines with a # are its own commentary. `debug localapi` prints the daemon's reason as it would any answer.
      const said = (await complaint).replace(/^.*# .*$/gm, '').trim();
      throw new Complaint([said, opening?.toString('utf8', 0, 500).trim()].filter(Boolean).join(': '));
    } finally {
      clearTimeout(silence);
      kill();
    }
  }

  const explained = (error: unknown) =>
    error instanceof Complaint ? (localFault(error.message, 'windows') ?? unexpectedAnswer(error.message)) : error;
  const ask = (...args: string[]) =>
    text(run(args)).catch((error: unknown) => {
      throw explained(error);
    });

  const app = followWindowsApp(host, () => ask('debug', 'prefs'));
  async function requireApp(): Promise<void> {
    await app.check();
    if (app.exited().aborted) throw notRunning('windows');
  }

  async function cached<T>(key: string, question: () => Promise<T>): Promise<T> {
    if (app.exited().aborted) await requireApp();
    const kept = cache.get(key);
    if (kept && Date.now() < kept.until) return kept.answer as Promise<T>;
    const keepFor = state.listeners > 0 ? CACHE_MS.whileListening : state.hasDebug ? 0 : CACHE_MS.withoutBus;
    const entry = { until: Date.now() + keepFor, answer: question() };
    entry.answer.catch(() => (entry.until = Date.now() + CACHE_MS.withoutBus));
    cache.set(key, entry);
    return entry.answer;
  }

  const askStatus = async () => parseStatus(await ask('status', '--json'));
  // An upload watches the status for signs of life, of which the bus says nothing.
  const status: Daemon['status'] = (how) =>
    how?.fresh || state.uploads > 0 ? askStatus() : cached('status', askStatus);

  const api: Api = {
    async *call(path, { method = 'GET', signal } = {}) {
      try {
        yield* run(['debug', 'localapi', method, `${API}${path}`], signal);
      } catch (error) {
        if (!(error instanceof Complaint)) throw error;
        if (/unknown (subcommand|command|argument)/i.test(error.message)) state.hasDebug = false;
        // Windows says in the user's language that the pipe is missing. The status says it in words that we know.
        else connectedSelf(await askStatus());
        throw explained(error);
      }
    },
    async save(path, file, onProgress) {
      const out = createWriteStream(file, { mode: 0o600 });
      await pipeline(async function* () {
        for await (const chunk of api.call(path)) {
          yield chunk;
          onProgress?.(out.bytesWritten);
        }
      }, out);
      return out.bytesWritten;
    },
  };
  const inbox = inboxCalls(api);

  async function withDebug<T>(call: () => Promise<T>): Promise<T | undefined> {
    if (!state.hasDebug) return undefined;
    return call().catch((error: unknown) => {
      if (state.hasDebug) throw error;
      return undefined;
    });
  }

  /** By path, since the command takes the end of a pipe for the end of the file, even if we were killed. */
  async function copy({ addresses: [address = ''] }: Peer, upload: Upload): Promise<void> {
    const target = address.includes(':') ? `[${address}]:` : `${address}:`;
    const signal = upload.signal ?? new AbortController().signal;
    const from = (source: string, input?: Upload) =>
      text(run(['file', 'cp', '--name', upload.name, source, target], signal, input));
    if (host.system !== 'wsl') {
      await from(upload.file);
      return;
    }

    const translated = await outputOf(findProgram(host, 'wslpath', 'usr/bin'), ['-w', upload.file], host);
    try {
      await from(translated || upload.file);
    } catch (error) {
      // Windows can't open every file of WSL's. A cut envelope is refused at the other end, so it alone may be piped.
      const isOutOfReach = error instanceof Complaint && error.message.startsWith('open ');
      if (!isOutOfReach || !parseEnvelopeName(upload.name)) throw error;
      await from('-', upload);
    }
  }

  /** The command shows its progress only on a terminal, but the bus tells it too. */
  function followProgress(peer: Peer, { name, onProgress }: Upload, signal: AbortSignal): void {
    let sent = 0;
    const following = () =>
      inbox.listen(({ OutgoingFiles }) => {
        const ours = OutgoingFiles?.findLast((file) => file.PeerID === peer.nodeId && unescape(file.Name) === name);
        if (ours && !ours.Finished && ours.Sent !== sent && !signal.aborted) onProgress?.((sent = ours.Sent));
      }, signal);
    withDebug(following).catch(() => undefined);
  }

  /** `nc` says nothing when it connects, so the other side's first bytes are the first sign. It ends with its input. */
  function dial(address: string, port: number, signal: AbortSignal): Dialled {
    const child = start(['nc', address, String(port)], signal);
    const stream = Duplex.from({ readable: child.stdout, writable: child.stdin }).on('error', () => undefined);
    stream.once('close', () => setTimeout(() => child.kill('SIGKILL'), ANSWER_MS).unref());
    const exited = app.exited();
    const hangUp = () => child.kill('SIGKILL');
    exited.addEventListener('abort', hangUp);
    child.once('close', () => exited.removeEventListener('abort', hangUp));
    const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([said]) => {
      if (child.exitCode) throw dialFault(said, 'windows');
    });
    return { stream, opened: Promise.race([once(child.stdout, 'data').catch(() => ended), ended]) };
  }

  return {
    leastVersion: '1.82', // For `debug localapi`.
    isOnAnotherSystem: host.system === 'wsl',
    status,
    dial: (...args) => Promise.resolve(dial(...args)),
    whois: (from) => callerIn(ask('whois', '--json', '--proto=tcp', from)),
    targets: () => cached('targets', async () => (await ask('file', 'cp', '--targets')).match(/^\S+/gm) ?? []),
    waiting: async () => (await withDebug(() => cached('waiting', inbox.waiting))) ?? [],
    fetch: (...args) => inbox.fetch(...args).finally(() => cache.delete('waiting')),
    discard: (name) => inbox.discard(name).finally(() => cache.delete('waiting')),

    async put(peer, upload) {
      const { size } = await stat(upload.file);
      const finished = new AbortController();
      state.uploads++;
      try {
        await withDebug(() => prepareToResume(api, peer, size, upload.signal));
        if (size > WORTH_FOLLOWING_BYTES) followProgress(peer, upload, finished.signal);
        await copy(peer, upload);
        upload.onProgress?.(size);
      } catch (error) {
        throw error instanceof Complaint ? uploadFault(peer.node, error.message, 'windows') : error;
      } finally {
        state.uploads--;
        finished.abort();
      }
    },

    async listen(onNotice, stop) {
      await requireApp();
      const appChecks = setInterval(() => void app.check(), APP_CHECK_MS);
      let connected = 0;
      const listening = (signal: AbortSignal) =>
        inbox.listen((notice) => {
          state.listeners += 1 - connected;
          connected = 1;
          cache.clear();
          onNotice(notice);
        }, signal);
      await withDebug(() => withAnySignal([stop, app.exited()], listening)).finally(() => {
        clearInterval(appChecks);
        state.listeners -= connected;
        if (connected) cache.clear();
      });
    },
  };
}
