import { stat } from 'node:fs/promises';
import { Agent, type RequestOptions } from 'node:http';
import type { Duplex } from 'node:stream';
import { Name, parseEnvelopeName } from '../../envelope/name';
import { hasCode } from '../../system/errors';
import { isLarge } from '../../system/scheduler';
import { pumpInto } from '../upload';
import type { Route, Upload } from '../transport';
import { borrow, connectionFault, dial } from './dialer';
import { blockedNote, type DirectPeer, type Home, type Machine, shownKeyNote } from './home';
import { ask, NAME_HEADER, PATHS } from './http';
import { answerFault, misnamed, STATUS, tooLarge, unconfirmed, wrongKey } from './problems';

/** Long enough for a run of acks to share one connection. A peer's `receive` waits for it to close. */
const LINGER_MS = 200;

/** A growing file takes a request more, which only a longer packing repays. */
const FOLLOW_FROM_BYTES = 2 ** 20;

/** A connection that the peer has opened costs nothing to try, where a dial that is blocked costs seconds. */
async function connect(home: Home, peer: DirectPeer, machine: Machine): Promise<Duplex> {
  const borrowed = peer.key && (await borrow(home, peer));
  if (borrowed) return borrowed;
  try {
    return await dial(home, peer, machine);
  } catch (error) {
    if (!peer.key) throw unconfirmed(peer);
    // It may have called while we waited.
    const late = hasCode(error, 'direct-blocked', 'direct-silent') && (await borrow(home, peer));
    if (late) return late;
    // Or it has called with another key, which is then what keeps it out.
    throw hasCode(error, 'direct-blocked') && shownKeyNote(home, peer).read() ? wrongKey(peer) : error;
  }
}

function poolOf(open: () => Promise<Duplex>): Agent {
  const createConnection = (_: unknown, done: (error: unknown, socket?: Duplex) => void) =>
    void open().then((socket) => done(null, socket), done);
  return Object.assign(new Agent({ keepAlive: true, timeout: LINGER_MS }), { createConnection });
}

/** Fails unless the peer answers now, accepts our key and has the name that we call it. */
export async function openRoute(home: Home, peer: DirectPeer): Promise<Route> {
  const machine = await home.network.find(peer);
  const agent = poolOf(() => connect(home, peer, machine));
  const dialling = poolOf(() => dial(home, peer, machine).catch(() => connect(home, peer, machine)));
  // A borrowed connection passes through our listener, which decrypts and encrypts each byte again.
  const agentFor = (bytes: number) =>
    isLarge(bytes) && blockedNote(home, peer).read() === undefined ? dialling : agent;

  async function request(options: RequestOptions, body?: Upload & { start?: number }) {
    const { outgoing, answer } = ask({ agent, ...options }, home.patienceMs);
    const answered = answer.then(
      ({ statusCode = 0, headers }) => {
        if (statusCode === 204) return headers;
        const size = Number(outgoing.getHeader('upload-length'));
        throw statusCode === STATUS.tooLarge ? tooLarge(peer, size) : answerFault(peer, statusCode);
      },
      (error: unknown) => {
        options.signal?.throwIfAborted();
        throw connectionFault(peer, error);
      },
    );
    try {
      return (await Promise.all([answered, body ? pumpInto(outgoing, body) : outgoing.end()]))[0];
    } catch (error) {
      outgoing.destroy();
      throw error;
    }
  }

  async function describe({ file, name, growing, signal }: Upload, length?: number) {
    const { size, ino, birthtimeNs } = await (growing?.handle.stat({ bigint: true }) ?? stat(file, { bigint: true }));
    length ??= Number(size);
    // An envelope grows or is replaced, and is never rewritten, so one tag never stands for other bytes.
    // A stream's own tag stands for its bytes also when its file has been made again.
    const tag = parseEnvelopeName(name)?.stream ?? `${ino}-${birthtimeNs}`;
    const headers = { 'upload-length': length, 'upload-tag': tag };
    return { path: PATHS.envelopes + name, signal, headers, agent: agentFor(length) };
  }

  /** Sends what the peer lacks, which may be nothing, and has it take the envelope as whole. */
  async function finish(upload: Upload): Promise<void> {
    const about = await describe(upload);
    const length = about.headers['upload-length'];
    const start = Number((await request({ ...about, method: 'HEAD' }))['upload-offset']);
    if (!(Number.isInteger(start) && start >= 0 && start <= length)) throw answerFault(peer, STATUS.malformed);
    const rest = { 'upload-offset': start, 'content-length': length - start };
    await request({ ...about, method: 'PUT', headers: { ...about.headers, ...rest } }, { ...upload, start });
  }

  async function deliver(upload: Upload): Promise<void> {
    const { growing } = upload;
    if (growing) {
      const about = await describe(upload, growing.unpackedBytes);
      await request({ ...about, method: 'PATCH' }, upload).catch((error: unknown) => {
        // A refusal based on the estimated length may not apply to the real one.
        if (!growing.isWhole()) throw error;
      });
    }
    await finish(upload);
  }

  const name = Name.safeParse((await request({ path: PATHS.ping }))[NAME_HEADER]).data;
  if (name && name !== peer.name) throw misnamed(peer, name);
  return { node: { node: machine.node, nodeId: machine.nodeId }, followsFromBytes: FOLLOW_FROM_BYTES, deliver };
}
