import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import samplePicture from '../../../assets/icons/sample.png';
import { invoke } from '../../core/api';
import { createEngine, type Engine } from '../../core/engine';
import { explain } from '../../core/system/errors';

interface Trial {
  dir: string;
  ours: Engine;
  theirs: Engine;
}

const [OURS, THEIRS] = ['you', 'echo'];
const SAMPLE_TEXT = 'Hello from echo.\n안녕하세요, echo입니다.\n\nDrop a file, and it comes back.\n';
const mailbox = (dir: string, name: string) => path.join(dir, `for-${name}`);

/** Two real engines under `dir`, each the other's folder peer. Repeating it after a crash changes nothing. */
export async function setUpTrial(dir: string): Promise<Trial> {
  const side = async (name: string, peer: string) => {
    const engine = createEngine({
      ...process.env,
      WAYBILL_HOME: path.join(dir, name),
      WAYBILL_TAILSCALE_SOCKET: path.join(dir, 'no-tailscale'),
    });
    if (engine.settings.exists()) return engine;
    for (const owner of [name, peer]) await mkdir(mailbox(dir, owner), { recursive: true });
    await invoke(engine, 'init', { name, node: 'localhost', watch: [mailbox(dir, name)] });
    await invoke(engine, 'addPeer', { name: peer, node: 'localhost', folder: mailbox(dir, peer) });
    return engine;
  };
  return { dir, ours: await side(OURS, THEIRS), theirs: await side(THEIRS, OURS) };
}

/** The other side sends two samples once it is paired, and sends back whatever it receives. */
export function playPeer(trial: Trial): void {
  const report = (error: unknown) => trial.theirs.log(explain(error).message);
  trial.ours.bus.subscribe((event) => {
    if (event.type === 'paired') sendSamples(trial).catch(report);
  });
  trial.theirs.bus.subscribe((event) => {
    if (event.type !== 'transfer' || !event.events.some((entry) => entry.event === 'unpacked')) return;
    sendBack(trial.theirs, event.ref).catch(report);
  });
}

async function sendBack(engine: Engine, id: string) {
  const { payloadDir, fileCount, note } = await invoke(engine, 'read', { id });
  const paths = payloadDir && fileCount ? (await readdir(payloadDir)).map((name) => path.join(payloadDir, name)) : [];
  await invoke(engine, 'reply', { id, paths, note: note ?? undefined });
}

async function sendSamples({ dir, theirs }: Trial) {
  const write = async (name: string, content: string | Uint8Array) => {
    await writeFile(path.join(dir, name), content);
    return path.join(dir, name);
  };

  const { envelope } = await invoke(theirs, 'pack', { paths: [await write('damaged.png', samplePicture)], out: dir });
  const bytes = await readFile(envelope);
  // A PNG is stored as it is, so this changes one bit of the file and nothing of the envelope around it.
  const inPicture = bytes.indexOf(samplePicture.subarray(0, 64)) + 64;
  bytes.writeUInt8(bytes.readUInt8(inPicture) ^ 1, inPicture);
  await writeFile(path.join(mailbox(dir, OURS), path.basename(envelope)), bytes);

  await invoke(theirs, 'send', {
    paths: [await write('picture.png', samplePicture), await write('hello.txt', SAMPLE_TEXT)],
  });
}
